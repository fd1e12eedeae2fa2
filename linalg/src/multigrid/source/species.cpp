#include "multigrid/source/species.hpp"

#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace species {
namespace {

constexpr int candidates = 10;

CUSK_HOST_DEVICE Species candidate(int number) { return {2 + number / 2, number % 2 == 1}; }

struct Votes {
  int32_t of[candidates]{};  // NOLINT(modernize-avoid-c-arrays): device code
  friend CUSK_HOST_DEVICE Votes operator+(Votes a, Votes b) {
    for (int number = 0; number < candidates; ++number) a.of[number] += b.of[number];
    return a;
  }
};

struct Vote {
  CsrEntries a;
  int32_t rows;
  Sample sample;

  // Row i's vote: a veto if it links another species at another node, and one if it links its own
  // node with the diagonal's sign, as a reaction does and an exchange of mass does not.
  CUSK_HOST_DEVICE int32_t on(Species species, int32_t i) const {
    constexpr int32_t veto = -10;
    if (rows % species.count != 0) return veto;
    const int32_t divisor = species.is_numbered_by_kind ? rows / species.count : species.count;
    const double diagonal = a.values[a.find(i, i)];
    bool reacts = false;
    for (Position k = a.indptr[i]; k < a.indptr[i + 1]; ++k) {
      const int32_t j = a.indices[k];
      const bool shares_quotient = j / divisor == i / divisor;
      const bool shares_remainder = j % divisor == i % divisor;
      if (!shares_quotient && !shares_remainder) return veto;
      const bool shares_node = species.is_numbered_by_kind ? shares_remainder : shares_quotient;
      reacts |= shares_node && j != i && a.values[k] / diagonal > 0;
    }
    return reacts ? 1 : 0;
  }

  CUSK_HOST_DEVICE Votes operator()(int64_t item) const {
    const auto number = static_cast<int>(item / sample.count);
    Votes own;
    own.of[number] = on(candidate(number), static_cast<int32_t>(sample[item % sample.count]));
    return own;
  }
};

}  // namespace
}  // namespace species

std::optional<Species> find_species(const csr::Matrix& a) {
  const Sample sample(a.rows());
  const species::Votes votes =
      sum_on_host(a.device(), species::candidates * sample.count,
                  species::Vote{CsrEntries(a), static_cast<int32_t>(a.rows()), sample});
  for (int number = 0; number < species::candidates; ++number) {
    if (10 * int64_t{votes.of[number]} > sample.count) return species::candidate(number);
  }
  return std::nullopt;
}

}  // namespace cusk::detail::amg
