// Shortcuts for the GMP functions that isl calls. Nearly all of isl's integers fit in a word, for
// which GMP's general code and its allocations are a waste.
//
// The dynamic linker binds libisl to these definitions, since the program's come first. Each works
// on GMP's own representation, and leaves any operand or result beyond a word to GMP.

#include <cstdint>
#include <cstdlib>
#include <dlfcn.h>
#include <gmp.h>
#include <utility>

static_assert(GMP_NUMB_BITS == 64 && __GNU_MP_VERSION == 6);

#define SYMBOL_OF(function) #function
/// GMP's own definition of `function`.
#define GENERAL(function) general<function>(SYMBOL_OF(function))

template <auto &function>
[[gnu::noinline]] static auto *general(const char *symbol) {
  static auto *const found = reinterpret_cast<decltype(&function)>(dlsym(RTLD_NEXT, symbol));
  return found;
}

/// Holds the sum of a word and the product of two.
using Wide = __int128;

/// Blocks of one limb from GMP's allocator. Each holds the address of the next.
static thread_local mp_limb_t *spareLimbs;

/// Whether each magnitude is below 2^63. The first limb of a zero can be read, but means nothing.
[[gnu::always_inline]] static bool areSmall(auto... numbers) {
  return ((static_cast<unsigned>(numbers->_mp_size + 1) <= 2 && numbers->_mp_d[0] <= INT64_MAX) &&
          ...);
}

[[gnu::always_inline]] static int64_t valueOf(mpz_srcptr small) {
  return small->_mp_size * static_cast<int64_t>(small->_mp_d[0]);
}

[[gnu::always_inline]] static int compare(Wide left, Wide right) {
  return static_cast<int>(left > right) - static_cast<int>(left < right);
}

/// Returns false, and changes nothing, if that would need GMP.
[[gnu::always_inline]] static bool assign(mpz_ptr result, Wide wide) {
  auto value = static_cast<int64_t>(wide);
  if (value != wide)
    return false;
  if (result->_mp_alloc == 0) {
    if (!spareLimbs)
      return false;
    result->_mp_alloc = 1;
    result->_mp_d = spareLimbs;
    __builtin_memcpy(static_cast<void *>(&spareLimbs), spareLimbs, sizeof(mp_limb_t));
  }
  result->_mp_d[0] = value < 0 ? -static_cast<uint64_t>(value) : value;
  result->_mp_size = static_cast<int>(value > 0) - static_cast<int>(value < 0);
  return true;
}

/// Most entries of isl's matrices are zeros.
[[gnu::always_inline]] static bool hasZero(mpz_srcptr a, mpz_srcptr b) {
  return a->_mp_size == 0 || b->_mp_size == 0;
}

[[gnu::always_inline]] static Wide product(mpz_srcptr a, mpz_srcptr b) {
  return static_cast<Wide>(valueOf(a)) * valueOf(b);
}

[[gnu::always_inline]] static bool canDivide(mpz_srcptr a, mpz_srcptr b) {
  return areSmall(a, b) && b->_mp_size != 0;
}

/// The quotient of small numbers, rounded down.
static int64_t floorOf(mpz_srcptr a, mpz_srcptr b) {
  bool wasRoundedUp = valueOf(a) % valueOf(b) != 0 && a->_mp_size != b->_mp_size;
  return (valueOf(a) / valueOf(b)) - static_cast<int64_t>(wasRoundedUp);
}

/// Most pairs have a tiny member, with which a remainder or two beat the binary algorithm.
static int64_t gcdOf(uint64_t a, uint64_t b) {
  if (a == 1 || b == 1)
    return 1;
  while (b != 0)
    a = std::exchange(b, a % b);
  return static_cast<int64_t>(a);
}

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
extern "C" {

/// The linker is told to look for this, since libgmp satisfies it for all the rest.
char gpuoptSmallIntegers;

void mpz_clear(mpz_ptr number) {
  if (number->_mp_alloc == 1) {
    __builtin_memcpy(number->_mp_d, static_cast<void *>(&spareLimbs), sizeof(mp_limb_t));
    spareLimbs = number->_mp_d;
  } else if (number->_mp_alloc != 0) {
    GENERAL(mpz_clear)(number);
  }
}

void mpz_set(mpz_ptr result, mpz_srcptr a) {
  if (a->_mp_size == 0)
    result->_mp_size = 0;
  else if (!areSmall(a) || !assign(result, valueOf(a)))
    GENERAL(mpz_set)(result, a);
}

void mpz_set_si(mpz_ptr result, long a) {
  if (a == 0)
    result->_mp_size = 0;
  else if (!assign(result, a))
    GENERAL(mpz_set_si)(result, a);
}

void mpz_add(mpz_ptr result, mpz_srcptr a, mpz_srcptr b) {
  if (!areSmall(a, b) || !assign(result, static_cast<Wide>(valueOf(a)) + valueOf(b)))
    GENERAL(mpz_add)(result, a, b);
}

void mpz_sub(mpz_ptr result, mpz_srcptr a, mpz_srcptr b) {
  if (!areSmall(a, b) || !assign(result, static_cast<Wide>(valueOf(a)) - valueOf(b)))
    GENERAL(mpz_sub)(result, a, b);
}

void mpz_mul(mpz_ptr result, mpz_srcptr a, mpz_srcptr b) {
  if (hasZero(a, b))
    result->_mp_size = 0;
  else if (!areSmall(a, b) || !assign(result, product(a, b)))
    GENERAL(mpz_mul)(result, a, b);
}

void mpz_addmul(mpz_ptr result, mpz_srcptr a, mpz_srcptr b) {
  if (!hasZero(a, b) &&
      (!areSmall(result, a, b) || !assign(result, valueOf(result) + product(a, b))))
    GENERAL(mpz_addmul)(result, a, b);
}

void mpz_submul(mpz_ptr result, mpz_srcptr a, mpz_srcptr b) {
  if (!hasZero(a, b) &&
      (!areSmall(result, a, b) || !assign(result, valueOf(result) - product(a, b))))
    GENERAL(mpz_submul)(result, a, b);
}

void mpz_divexact(mpz_ptr result, mpz_srcptr a, mpz_srcptr b) {
  if (a->_mp_size == 0)
    result->_mp_size = 0;
  else if (!canDivide(a, b) || !assign(result, valueOf(a) / valueOf(b)))
    GENERAL(mpz_divexact)(result, a, b);
}

void mpz_fdiv_q(mpz_ptr result, mpz_srcptr a, mpz_srcptr b) {
  if (!canDivide(a, b) || !assign(result, floorOf(a, b)))
    GENERAL(mpz_fdiv_q)(result, a, b);
}

void mpz_gcd(mpz_ptr result, mpz_srcptr a, mpz_srcptr b) {
  if (!areSmall(a, b) || !assign(result, gcdOf(std::abs(valueOf(a)), std::abs(valueOf(b)))))
    GENERAL(mpz_gcd)(result, a, b);
}

int mpz_cmp(mpz_srcptr a, mpz_srcptr b) noexcept {
  return areSmall(a, b) ? compare(valueOf(a), valueOf(b)) : GENERAL(mpz_cmp)(a, b);
}

int mpz_cmpabs(mpz_srcptr a, mpz_srcptr b) noexcept {
  return areSmall(a, b) ? compare(std::abs(valueOf(a)), std::abs(valueOf(b)))
                        : GENERAL(mpz_cmpabs)(a, b);
}
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
