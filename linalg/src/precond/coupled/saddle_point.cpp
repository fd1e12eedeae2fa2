#include "precond/coupled/saddle_point.hpp"

#include <cusk/internal/halo/halo.hpp>

#include "base/vector_kernels.hpp"
#include "operator/graph.hpp"
#include "precond/coupled/fields.hpp"
#include "precond/coupled/looks.hpp"

namespace cusk::detail {
namespace saddle {
namespace {

// A diagonal entry's sign. A lone row has no other entry, like that of a Dirichlet condition.
enum Diagonal : std::int8_t { negative = -1, zero, positive, lone };

constexpr auto primal = static_cast<int32_t>(Role::primal);
constexpr auto constraint = static_cast<int32_t>(Role::constraint);
constexpr auto empty_row = static_cast<int32_t>(Role::empty);

// Enough to overrule the rows next to a wall, which have lost many of their links.
constexpr int rounds_of_votes = 4;

// With more terms for each of A's entries, the Schur complement would be nearly dense.
constexpr double most_terms = 50;

// A count, and how many of those have some property.
struct Share {
  using IsPlainSum = void;
  double all = 0, some = 0;
  friend CUSK_HOST_DEVICE Share operator+(Share a, Share b) {
    return {a.all + b.all, a.some + b.some};
  }
};

struct SignCounts {
  using IsPlainSum = void;
  double negative = 0, zero = 0, positive = 0;
  friend CUSK_HOST_DEVICE SignCounts operator+(SignCounts a, SignCounts b) {
    return {a.negative + b.negative, a.zero + b.zero, a.positive + b.positive};
  }
};

// Of the sampled rows that have links.
struct SampledRows {
  using IsPlainSum = void;
  Share with_skew_links;
  Share opposed_in_last_field;  // Their links to the other fields, on the whole.
  friend CUSK_HOST_DEVICE SampledRows operator+(SampledRows a, SampledRows b) {
    return {a.with_skew_links + b.with_skew_links,
            a.opposed_in_last_field + b.opposed_in_last_field};
  }
};

struct RoleCounts {
  using IsPlainSum = void;
  double primal = 0, constraints = 0;
  double odd = 0;    // Constraints on other constraints, with a zero on the diagonal.
  double terms = 0;  // Of B B^T.
  friend CUSK_HOST_DEVICE RoleCounts operator+(RoleCounts a, RoleCounts b) {
    return {a.primal + b.primal, a.constraints + b.constraints, a.odd + b.odd, a.terms + b.terms};
  }
};

CUSK_HOST_DEVICE double one_if(bool holds) { return holds ? 1 : 0; }

struct FindSign {
  ScalarEntries a;
  int32_t* signs;
  CUSK_HOST_DEVICE SignCounts operator()(int64_t i, const Lanes& lanes) const {
    const RowSums row = a.sums(i, lanes);
    if (!lanes.leads()) return {};
    const int32_t sign = signs[i] = row.diagonal == Complex<double>{} ? zero
                                    : row.rest == 0                   ? lone
                                    : row.diagonal.re < 0             ? negative
                                                                      : positive;
    return {one_if(sign == negative), one_if(sign == zero), one_if(sign == positive)};
  }
};

struct MarkBySign {
  const int32_t* signs;
  int32_t of_primal;
  int32_t* roles;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    roles[i] = signs[i] == lone || signs[i] == of_primal ? primal : constraint;
  }
};

// The links within this rank's own columns.
struct Links {
  ScalarEntries a;
  int64_t rows;
  double epsilon;

  // Calls `visit(j, a_ij, a_ji)` for this lane's links that go both ways.
  template <class Visit>
  CUSK_HOST_DEVICE void each(int64_t i, const Lanes& lanes, const Visit& visit) const {
    for (Position k = a.indptr[i] + lanes.lane; k < a.indptr[i + 1]; k += lanes.count) {
      const int32_t j = a.indices[k];
      const double forth = a.values[k].re;
      const double back = j != i && j < rows && forth != 0 ? a.at(j, i).re : 0;
      if (back != 0) visit(j, forth, back);
    }
  }

  CUSK_HOST_DEVICE bool is_skew(double forth, double back) const {
    return std::fabs(forth + back) <= 1e3 * epsilon * std::fabs(forth);
  }
};

struct SampleLinks {
  Links links;
  Sample sample;
  const int32_t* fields;
  int last_field;

  CUSK_HOST_DEVICE SampledRows operator()(int64_t number, const Lanes& lanes) const {
    const int64_t i = sample[number];
    const bool is_last = fields != nullptr && fields[i] == last_field;
    Share skew;
    double feedback = 0;
    links.each(i, lanes, [&](int32_t j, double forth, double back) {
      skew = skew + Share{1, one_if(links.is_skew(forth, back))};
      if (is_last && fields[j] != last_field) feedback -= forth * back / links.a.at(j, j).re;
    });
    const bool has_links = lanes.sum(skew.all) > 0;
    const bool has_skew = lanes.sum(skew.some) > 0;
    feedback = lanes.sum(feedback) / links.a.at(i, i).re;
    if (!lanes.leads()) return {};
    return {{one_if(has_links), one_if(has_skew)},
            {one_if(is_last && has_links), one_if(feedback > 0.05)}};
  }
};

struct ShareOfSkew {
  Links links;
  double* shares;
  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    Share skew;
    links.each(i, lanes, [&](int32_t /*j*/, double forth, double back) {
      skew = skew + Share{1, one_if(links.is_skew(forth, back))};
    });
    const double share = lanes.sum(skew.some) / greater(lanes.sum(skew.all), 1.0);
    if (lanes.leads()) shares[i] = share;
  }
};

// A skew link joins the two sides, and any other stays within one. A constraint has a larger share
// of skew links than its partners have, which gives the first vote. Counts the links, and those
// that go against the result.
struct Vote {
  Links links;
  const double* shares;
  const int32_t* before;  // Null for the first vote.
  int32_t* roles;

  CUSK_HOST_DEVICE Share operator()(int64_t i, const Lanes& lanes) const {
    double count = 0;
    double votes = 0;
    links.each(i, lanes, [&](int32_t j, double forth, double back) {
      const bool is_skew = links.is_skew(forth, back);
      ++count;
      votes += before == nullptr ? one_if(is_skew) * (shares[i] - shares[j])
                                 : 2 * one_if(is_skew == (before[j] == primal)) - 1;
    });
    count = lanes.sum(count);
    votes = lanes.sum(votes);
    if (!lanes.leads()) return {};
    roles[i] = votes > 0 ? constraint : primal;
    return {count, (count - std::fabs(votes)) / 2};
  }
};

// Counts a field's rows that are not lone, and the constraints among them.
struct CountInField {
  const int32_t *fields, *signs, *roles;
  int field;
  CUSK_HOST_DEVICE Share operator()(int64_t i) const {
    const bool counts = fields[i] == field && signs[i] != lone;
    return {one_if(counts), one_if(counts && roles[i] == constraint)};
  }
};

struct MarkByField {
  const int32_t *fields, *signs;
  uint64_t constraining;  // A bit for each field.
  int32_t *roles, *is_pressure;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    is_pressure[i] = static_cast<int32_t>((constraining >> fields[i]) & 1);
    roles[i] = is_pressure[i] != 0 && signs[i] != lone ? constraint : primal;
  }
};

// Finds the empty rows.
struct CheckRow {
  ScalarEntries a;
  const int32_t *signs, *roles;
  int32_t* final_roles;

  CUSK_HOST_DEVICE RoleCounts operator()(int64_t i, const Lanes& lanes) const {
    bool has_links = false;
    bool links_constraint = false;
    double multipliers = 0;
    a.each(i, lanes, [&](Position k, int32_t j) {
      const bool is_linked = j != i && a.values.size(k) > 0 && signs[j] != lone;
      has_links = has_links || is_linked;
      links_constraint = links_constraint || (is_linked && roles[j] != primal);
      multipliers += one_if(roles[j] != primal);
    });
    const bool is_empty = !lanes.any(has_links) && signs[i] == zero;
    const bool is_odd = lanes.any(links_constraint) && signs[i] == zero;
    multipliers = lanes.sum(multipliers);
    if (!lanes.leads()) return {};
    const int32_t role = final_roles[i] = is_empty ? empty_row : roles[i];
    return {one_if(role == primal), one_if(role == constraint), one_if(is_odd),
            role == primal ? multipliers * multipliers : 0};
  }
};

// Counts the rows whose entries in the constraints' columns do not cancel.
struct SumOverConstraints {
  ScalarEntries a;
  const int32_t* roles;
  double epsilon;
  Scalars ones;

  CUSK_HOST_DEVICE double operator()(int64_t i, const Lanes& lanes) const {
    Complex<double> sum{};
    double size = 0;
    a.each(i, lanes, [&](Position k, int32_t j) {
      if (roles[j] != constraint) return;
      sum = sum + a.values[k];
      size += a.values.size(k);
    });
    const bool cancels = std::fabs(lanes.sum(sum.re)) + std::fabs(lanes.sum(sum.im)) <=
                         200 * epsilon * lanes.sum(size);
    if (!lanes.leads()) return 0;
    ones.set(i, {one_if(roles[i] == constraint), 0});
    return one_if(!cancels);
  }
};

class Search {
  RowTeams teams(int per_lane = 8) const { return teams_for(a_, per_lane).suited_to(longest_); }

  template <class Work>
  auto all(const RowTeams& rows, const Work& work) const {
    return matrix_->space().allreduce(sum_rows_on_host(rows, work));
  }

 public:
  Search(const MatrixInfo& a, const linalg::Hints& hints)
      : matrix_(a.with_narrow_indices()),
        a_(matrix_->entries()),
        longest_(a.row_survey().longest),
        links_{ScalarEntries(a_), a_.rows(), epsilon_for(a_.data.dtype)},
        fields_(given_fields(hints)),
        last_field_(fields_ ? last_field(*fields_, matrix_->space()) : 0) {}

  SampledRows sample_links() const {
    const Sample sample(a_.rows());
    return all(RowTeams::of(a_.device(), sample.count, 32 * sample.count),
               SampleLinks{links_, sample, fields_ ? pointer(*fields_) : nullptr, last_field_});
  }

  // Returns whether there are constraints.
  bool mark_by_signs() {
    const SignCounts counts = all(teams(), FindSign{links_.a, pointer(signs_ = new_labels())});
    complete(signs_);
    for_each(a_.device(), a_.columns(),
             MarkBySign{pointer(signs_), counts.negative > counts.positive ? negative : positive,
                        pointer(roles_ = new_labels())});
    return counts.zero + lesser(counts.negative, counts.positive) > 0;
  }

  bool mark_by_skew_links() {
    const auto shares = empty<double>(a_.rows(), a_.device());
    for_each_row(teams(2), ShareOfSkew{links_, pointer(shares)});
    Share dissent;
    for (int round = 0; round <= rounds_of_votes; ++round) {
      const Array<int32_t> before = std::exchange(roles_, new_labels());
      dissent = all(teams(2), Vote{links_, pointer(shares), round == 0 ? nullptr : pointer(before),
                                   pointer(roles_)});
    }
    return dissent.some < 0.1 * dissent.all;
  }

  // The fields in which most rows are marked, or else the last, become the constraints.
  void follow_fields(bool has_marks) {
    if (!fields_) return;
    uint64_t constraining = 0;
    for (int field = 0; field <= last_field_ && has_marks; ++field) {
      const Share rows = matrix_->space().allreduce(
          sum_on_host(a_.device(), a_.rows(),
                      CountInField{pointer(*fields_), pointer(signs_), pointer(roles_), field}));
      if (2 * rows.some > rows.all) constraining |= uint64_t{1} << field;
    }
    // Fields that leave out the multipliers, such as a solid's directions, settle nothing.
    if (has_marks && constraining == 0) return;
    if (constraining == 0) constraining = uint64_t{1} << static_cast<unsigned>(last_field_);
    is_pressure_ = empty<int32_t>(a_.rows(), a_.device());
    for_each(a_.device(), a_.rows(),
             MarkByField{pointer(*fields_), pointer(signs_), constraining, pointer(roles_),
                         pointer(*is_pressure_)});
  }

  std::optional<SaddlePoint> result(bool is_stated) const {
    complete(roles_);
    const auto roles = empty<int32_t>(a_.rows(), a_.device());
    const RoleCounts rows =
        all(teams(), CheckRow{links_.a, pointer(signs_), pointer(roles_), pointer(roles)});
    const auto entries = static_cast<double>(matrix_->space().allreduce(a_.nnz()));
    const bool is_plausible = rows.constraints <= rows.primal &&
                              rows.odd <= 0.1 * rows.constraints &&
                              rows.terms <= most_terms * entries;
    if (rows.primal == 0 || rows.constraints == 0 || !(is_plausible || is_stated)) {
      return std::nullopt;
    }
    return SaddlePoint{roles, rows_in_fields(is_pressure_.value_or(roles), constraint, empty_row)};
  }

  bool has_fields() const { return last_field_ > 0; }

 private:
  Array<int32_t> new_labels() const { return empty<int32_t>(a_.columns(), a_.device()); }

  void complete(const Array<int32_t>& labels) const {
    if (matrix_->halo() != nullptr) matrix_->halo()->complete(labels.untyped());
  }

  SharedMatrix matrix_;
  csr::Matrix a_;
  int64_t longest_;
  Links links_;
  std::optional<Array<int32_t>> fields_, is_pressure_;
  int last_field_;
  Array<int32_t> signs_, roles_;  // With the ghosts'.
};

}  // namespace
}  // namespace saddle

std::optional<SaddlePoint> find_saddle_point(const MatrixInfo& a, const linalg::Hints& hints,
                                             bool is_stated) {
  std::optional<SaddlePoint>& known = a.finding<SaddlePoint>();
  if (known) return known;
  const RowSurvey& rows = a.row_survey();
  const bool has_telling_signs = rows.zero_diagonal || (rows.has_positive && rows.has_negative);
  const bool has_pressure = is_stated || hints.contains("pressure_mass");
  if (!has_telling_signs && !has_pressure && !may_be_coupled(rows)) return std::nullopt;
  saddle::Search search(a, hints);
  const bool has_signs = has_telling_signs && search.mark_by_signs();
  bool has_marks = has_signs;
  if (!has_signs) {
    const auto [skew, opposed] = search.sample_links();
    const bool is_last_field =
        search.has_fields() && (has_pressure || 2 * opposed.some > opposed.all);
    const bool has_skew = 2 * skew.some > skew.all;
    if (!is_last_field && !has_skew) return std::nullopt;
    search.mark_by_signs();
    has_marks = has_skew && search.mark_by_skew_links();
    if (!has_marks && !is_last_field) return std::nullopt;
  }
  search.follow_fields(has_marks);
  return known = search.result(is_stated);
}

std::optional<Vector> constant_pressure(const MatrixInfo& a, const SaddlePoint& split) {
  const SharedMatrix matrix = a.with_narrow_indices();
  const csr::Matrix entries = matrix->entries();
  const auto roles = empty<int32_t>(entries.columns(), entries.device());
  roles(slice(entries.rows())).assign(split.roles);
  if (matrix->halo() != nullptr) matrix->halo()->complete(roles.untyped());
  const Vector ones = Vector::empty(matrix->dtype(), entries.rows(), entries.device());
  const double epsilon = epsilon_for(matrix->dtype());
  const double leaks = sum_rows_on_host(
      teams_for(entries).suited_to(a.row_survey().longest),
      saddle::SumOverConstraints{ScalarEntries(entries), pointer(roles), epsilon, Scalars(ones)});
  if (matrix->space().any(leaks > 0)) return std::nullopt;
  // On the left, the constraints must add up to zero for any x.
  const Vector x = ones.empty_like();
  const Vector rows = ones.empty_like();
  fill_at_random(x);
  matrix->apply(x, rows);
  multiply_elements(ones, rows, rows);
  const VectorScratch scratch(x.device(), x.size(), matrix->space());
  const bool cancels = size_of_dot(scratch, ones, rows) <= 200 * epsilon * norm_of(scratch, rows);
  return cancels ? std::optional(ones) : std::nullopt;
}

}  // namespace cusk::detail
