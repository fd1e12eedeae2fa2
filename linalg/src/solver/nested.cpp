#include "solver/nested.hpp"

#include <charconv>

#include "direct/preconditioner.hpp"
#include "solver/catalogue.hpp"
#include "solver/driver.hpp"
#include "solver/options.hpp"

namespace cusk::detail {
namespace {

// It takes the best x that its solve finds. The outer solver checks the result, so falling short of
// the tolerance is no error.
class InnerSolver final : public PreconditionerImpl {
 public:
  explicit InnerSolver(linalg::SolverOptions options) : options_(std::move(options)) {}

  Change set_up(const MatrixInfo& a) override {
    adjoint_.reset();
    if (!setup_) setup_ = std::make_unique<Setup>(a.matrix(), options_);
    setup_->update(a.matrix(), false);
    return Change::values;
  }

  void apply(const Vector& x, const Vector& y) const override { solve(*setup_, x, y); }

  void apply_adjoint(const Vector& x, const Vector& y) const override {
    if (!adjoint_) {
      auto adjoint = std::make_unique<Setup>(adjoint_of(setup_->a()), options_);
      adjoint->update(adjoint->shared_a(), false);
      adjoint_ = std::move(adjoint);
    }
    solve(*adjoint_, x, y);
  }

  Traits traits() const override {
    return {.varies = true, .is_recordable = false, .crosses_ranks = true};
  }

  void describe(Description& description) const override {
    const Description own = setup_->describe();
    description.used.insert(description.used.end(), own.used.begin(), own.used.end());
    description.nested = own.nested;
  }

 private:
  static void solve(Setup& setup, const Vector& b, const Vector& x) {
    x.fill(0);
    solve_system(setup, b, x, limits_for(setup.a(), setup.options()));
  }

  linalg::SolverOptions options_;
  std::unique_ptr<Setup> setup_;
  mutable std::unique_ptr<Setup> adjoint_;
};

// A setting for one child overrides the one for each.
std::map<std::string, std::string> settings_of_child(const linalg::SolverOptions& parent,
                                                     std::string_view children, int number) {
  std::map<std::string, std::string> own;
  for (const auto& [name, value] : parent.settings) {
    const auto setting = child_setting(name, children);
    if (setting && setting->number == number) own[std::string(setting->name)] = value;
    if (setting && !setting->number) own.emplace(setting->name, value);
  }
  return own;
}

}  // namespace

std::optional<ChildSetting> child_setting(std::string_view name, std::string_view children) {
  if (!name.starts_with(std::string(children) + ".")) return std::nullopt;
  name.remove_prefix(children.size() + 1);
  int number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number);
  const std::string prefix = std::to_string(number) + ".";
  if (number < 0 || !name.starts_with(prefix)) return ChildSetting{std::nullopt, name};
  return ChildSetting{number, name.substr(prefix.size())};
}

std::shared_ptr<PreconditionerNode> make_child(const PreconditionerSpec& parent,
                                               std::string_view children, int number,
                                               const MatrixInfo& a, ChildRequest request) {
  const auto settings = settings_of_child(parent.options, children, number);
  request.defaults.settings = settings;
  linalg::SolverOptions options = with_settings_applied(std::move(request.defaults));
  std::vector<std::string> reads{"method", "precond"};
  const auto node = [&](const std::string& name, PreconditionerNode::Make make) {
    return std::make_shared<PreconditionerNode>(name, std::move(reads), std::move(make), a);
  };
  if (settings.contains("method")) require_solvable(a.given(), options);
  if (options.method == linalg::Method::direct) {
    reads.emplace_back("direct_memory_limit");
    return node("direct", [dtype = parent.dtype, limit = options.direct_memory_limit] {
      return make_lu(dtype, true, limit);
    });
  }
  if (settings.contains("method")) {
    reads.insert(reads.end(), {"rtol", "atol", "maxiter", "null_space", "damp"});
    return node(to_string(options.method),
                [options] { return std::make_unique<InnerSolver>(options); });
  }
  if (options.precond == linalg::Precond::automatic) options.precond = choose_for_child(a);
  const PreconditionerRow& row = row_of(options.precond);
  std::ranges::copy(row.reads(), std::back_inserter(reads));
  return node(std::string(row.name), maker_for({.name = {},
                                                .dtype = parent.dtype,
                                                .options = options,
                                                .must_be_positive = parent.must_be_positive,
                                                .may_be_rough = request.may_be_rough}));
}

}  // namespace cusk::detail
