// swapcontext makes a system call for the signal mask on every switch, which would dominate a
// kernel with many barriers. These routines save only what the System V x86-64 ABI asks for.
#include "fiber.h"

#include <stdint.h>

#ifndef __x86_64__
#error "the simulator's fibers are written for x86-64"
#endif

/// What `gpuopt_sim_switch` leaves on a stack, from the lowest address.
typedef struct {
  uintptr_t r15, r14, r13, r12, rbx, rbp, return_address;
} saved_registers;

__attribute__((naked)) void gpuopt_sim_switch(gpuopt_sim_fiber *from, gpuopt_sim_fiber to) {
  __asm__("pushq %rbp; pushq %rbx; pushq %r12; pushq %r13; pushq %r14; pushq %r15\n"
          "movq %rsp, (%rdi)\n"
          "movq %rsi, %rsp\n"
          "popq %r15; popq %r14; popq %r13; popq %r12; popq %rbx; popq %rbp\n"
          "ret");
}

__attribute__((naked)) static void enter(void) {
  __asm__("movq %r13, %rdi\n"
          "callq *%r12\n"
          "ud2");
}

gpuopt_sim_fiber gpuopt_sim_make_fiber(char *stack, size_t bytes, void (*entry)(void *),
                                       void *argument) {
  char *top = stack + bytes;
  top -= (uintptr_t)top % 16;
  saved_registers *saved = (saved_registers *)top - 1;
  *saved = (saved_registers){
      .r12 = (uintptr_t)entry, .r13 = (uintptr_t)argument, .return_address = (uintptr_t)enter};
  return saved;
}
