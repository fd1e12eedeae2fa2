#include <functional>
#include <mutex>
#include <utility>

#include <cusk/internal/csr_patterns.hpp>
#include <cusk/sparse/detail/current_matrix.hpp>

#include "structure/compress.hpp"

namespace cusk::detail::csr {
namespace {

class Conversion final : public CurrentMatrix {
 public:
  explicit Conversion(std::function<Matrix()> convert) : convert_(std::move(convert)) {}
  Matrix get() const override { return convert_(); }

 private:
  std::function<Matrix()> convert_;
};

SharedCurrent follow_values(const Traced& traced, const UntypedArray& values) {
  return std::make_shared<Conversion>([=] { return traced.with(values); });
}

}  // namespace

SharedCurrent follow(const Triplets& a) {
  return std::make_shared<Conversion>(
      [sorted = compress(a), values = a.data] { return sorted.with(values); });
}

SharedCurrent follow(const Blocks& a) { return follow_values(scalar_pattern(a), a.data); }

SharedCurrent follow_transpose(const Matrix& a) { return follow_values(transposed(a), a.data); }

class Followers::Latest final : public CurrentMatrix {
 public:
  Matrix get() const override {
    const std::lock_guard lock(mutex_);
    return heir_ ? heir_->get() : *matrix_;
  }

  int64_t version() const override {
    const std::lock_guard lock(mutex_);
    return heir_ ? heir_->version() : version_;
  }

  void note(const Matrix& a, bool is_new) {
    const std::lock_guard lock(mutex_);
    if (is_new || !matrix_) matrix_ = std::make_shared<const Matrix>(a);
    if (is_new) ++version_;
  }

  /// Does nothing unless both still hold the same matrix.
  void leave_to(const std::shared_ptr<Latest>& heir, int64_t its_version) {
    const std::scoped_lock lock(mutex_, heir->mutex_);
    if (!matrix_ || version_ != 0 || heir->version_ != its_version || heir->heir_) return;
    heir->matrix_ = std::move(matrix_);
    heir_ = heir;
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Matrix> matrix_;
  int64_t version_ = 0;
  std::shared_ptr<const Latest> heir_;
};

Followers::Followers() : latest_(std::make_shared<Latest>()) {}

Followers::~Followers() {
  if (latest_.use_count() < 2) return;
  if (const auto heir = original_.lock()) latest_->leave_to(heir, version_of_original_);
}

Followers::Followers(const Followers& original)
    : latest_(std::make_shared<Latest>()),
      original_(original.latest_),
      version_of_original_(original.latest_ ? original.latest_->version() : 0) {}

Followers& Followers::operator=(Followers other) noexcept {
  std::swap(latest_, other.latest_);
  std::swap(original_, other.original_);
  std::swap(version_of_original_, other.version_of_original_);
  // The matrix that a rebound handle has let go of is nobody's to change.
  other.original_.reset();
  return *this;
}

SharedCurrent Followers::add(const Matrix& a) const {
  if (!latest_) latest_ = std::make_shared<Latest>();
  latest_->note(a, false);
  return latest_;
}

void Followers::move_to(const Matrix& a) {
  if (latest_) latest_->note(a, true);
}

}  // namespace cusk::detail::csr
