// The shortcuts give what GMP gives, on both sides of each limit of a word, and also where the
// result is an operand or has no memory yet.
// RUN: clang++ -std=c++20 %s %root/lib/Polyhedral/SmallIntegers.cpp -lgmp -o %t
// RUN: %t | FileCheck %s
// CHECK: 0 of 74088 results differ

#include <cstdio>
#include <dlfcn.h>
#include <gmp.h>
#include <initializer_list>

using Operation = void (*)(mpz_ptr, mpz_srcptr, mpz_srcptr);

static int tried, wrong;

static void compare(const char *symbol, Operation ours, mpz_srcptr a, mpz_srcptr b, mpz_srcptr c) {
  auto gmp = reinterpret_cast<Operation>(dlsym(RTLD_NEXT, symbol));
  mpz_t expected, actual;
  mpz_init_set(expected, c);
  mpz_init(actual);
  mpz_set(actual, c);
  gmp(expected, a, b);
  ours(actual, a == c ? actual : a, b == c ? actual : b);
  mpz_xor(actual, actual, expected);
  ++tried;
  wrong += static_cast<int>(mpz_sgn(actual) != 0);
  mpz_clear(expected);
  mpz_clear(actual);
}

static int sign(int number) { return static_cast<int>(number > 0) - static_cast<int>(number < 0); }

int main() {
  mpz_t numbers[21], multiple;
  mpz_init(multiple);
  mpz_init(numbers[0]);
  int count = 1;
  for (const char *digits :
       {"1", "2", "7", "ffffffff", "100000000", "4000000000000000", "7fffffffffffffff",
        "8000000000000000", "ffffffffffffffff", "10000000000000000"}) {
    mpz_init_set_str(numbers[count], digits, 16);
    mpz_init(numbers[count + 1]);
    mpz_neg(numbers[count + 1], numbers[count]);
    count += 2;
  }
  auto gmpCompare = reinterpret_cast<decltype(&mpz_cmp)>(dlsym(RTLD_NEXT, "__gmpz_cmp"));
  auto gmpCompareSizes = reinterpret_cast<decltype(&mpz_cmp)>(dlsym(RTLD_NEXT, "__gmpz_cmpabs"));
  for (mpz_srcptr a : numbers) {
    for (mpz_srcptr b : numbers) {
      wrong += static_cast<int>(sign(mpz_cmp(a, b)) != sign(gmpCompare(a, b)));
      wrong += static_cast<int>(sign(mpz_cmpabs(a, b)) != sign(gmpCompareSizes(a, b)));
      mpz_srcptr divisor = mpz_sgn(b) == 0 ? numbers[1] : b;
      mpz_mul(multiple, a, divisor);
      for (mpz_srcptr c : numbers) {
        compare("__gmpz_add", mpz_add, a, b, c);
        compare("__gmpz_sub", mpz_sub, a, b, c);
        compare("__gmpz_mul", mpz_mul, a, b, c);
        compare("__gmpz_addmul", mpz_addmul, a, b, c);
        compare("__gmpz_submul", mpz_submul, a, b, c);
        compare("__gmpz_gcd", mpz_gcd, a, b, c);
        compare("__gmpz_fdiv_q", mpz_fdiv_q, a, divisor, c);
        compare("__gmpz_divexact", mpz_divexact, multiple, divisor, c);
      }
    }
  }
  printf("%d of %d results differ\n", wrong, tried);
}
