#pragma once

// A preconditioner is a tree. Each kind implements PreconditionerImpl in one file, and has a row in
// solver/catalogue.cpp. A PreconditionerNode holds one, and is the operator that methods apply.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <cusk/internal/matrix_info.hpp>
#include <cusk/linalg/hierarchy.hpp>
#include <cusk/linalg/options.hpp>

namespace cusk::detail {

inline constexpr int most_sweeps = 8;
inline constexpr int largest_block = 32;
inline constexpr int most_fields = 64;

/// How near M r is to x's error, which decides how far the error estimate trusts it.
enum class Strength : std::uint8_t { weak, multilevel, exact };

/// M's sign, where it is definite. A node turns `of_matrix` into one of the others.
enum class Sign : std::uint8_t { of_matrix, positive, negative };

struct Traits {
  Strength strength = Strength::weak;
  Sign sign = Sign::of_matrix;
  bool is_hermitian = true;  ///< Provided that A is.
  bool varies = false;       ///< It iterates, and so is not a linear operator.
  bool is_recordable = true;
  bool needs_hermitian = false;  ///< Of the whole matrix, even where each rank has its own.

  /// It works on the whole of a distributed matrix. Otherwise each rank's own block gets one.
  bool crosses_ranks = false;

  /// It does not amplify a constant null vector, so a method need not project after each step.
  bool leaves_constant_alone = false;

  /// It is made for one kind of system with several fields or spaces.
  bool is_coupled = false;

  /// GMRES's restart, where the option is at its default. Zero for that default.
  std::int64_t restart = 0;
};

/// What a solver has seen go wrong.
enum class Failure : std::uint8_t {
  diverged,   ///< M was indefinite, or a value overflowed.
  stalled,    ///< The residual has stopped falling.
  imprecise,  ///< M's rounding may have misled the method.
  slow,       ///< The method has long gained little, so a costlier set-up would pay.
};

/// How a solve with this preconditioner went.
struct Feedback {
  std::int64_t iterations;
  double digits;  ///< By which the residual fell.

  /// The solve has failed in spite of recover(), so the preconditioner was not at fault.
  bool undoes_recovery;
};

struct Description {
  std::vector<std::string> used;    ///< The names of the options and hints that it reads.
  std::vector<std::string> nested;  ///< As in the report.
  std::optional<Device> factored_on;
};

/// How a coupled system's unknowns differ in kind and in material.
struct Fields {
  int count = 1;
  std::optional<Array<std::int32_t>> labels{};  ///< If there are several.
  std::optional<Vector> diagonal{};             ///< In place of A's, where that has zeros.

  /// The widest RowSurvey::coupled_span among the children's blocks: in those whose cycle follows
  /// a diffusion's jumps, and in the others.
  int followed_span = 0, other_span = 0;

  bool may_hide_jumps = false;  ///< A block looks scaled to a unit diagonal.
};

/// What tells the error estimate how much of an error a multilevel preconditioner sees.
struct LevelFacts {
  bool is_rescaled;
  bool is_rescaled_by_guess;  ///< Not exactly, so its smooth vector may miss a jump.
  bool may_be_scaled;         ///< If it was not rescaled: A shows faint signs of scaling.
  bool is_scalar;             ///< It has no blocks, near-null vectors or waves.
  bool follows_jumps;        ///< Its coarsening was chosen while A's jumps were where they are now.
  std::int64_t null_pivots;  ///< On all ranks.

  /// In a hierarchical basis: the constant function's ones and zeros, in A's type.
  std::optional<Vector> constant{};

  Fields fields{};  ///< Of a coupled kind.
};

/// Brings equations in very different units to one size, for GMRES's norm.
struct RowWeights {
  Vector weights, inverses;
};

struct FloatCycle;

/// One kind of preconditioner. Its constructor does no work. All of its matrices are square, and
/// have one shape, device and set of ranks.
class PreconditionerImpl {
 public:
  virtual ~PreconditionerImpl() = default;

  /// Takes the first matrix, and each later one. Returns Change::pattern if it has done symbolic
  /// work or taken new memory, which outdates a recording of apply(). May wait.
  virtual Change set_up(const MatrixInfo& a) = 0;

  /// y = M x, and y = M^H x. The latter is never recorded, so it may prepare at its first call.
  virtual void apply(const Vector& x, const Vector& y) const = 0;
  virtual void apply_adjoint(const Vector& x, const Vector& y) const = 0;

  /// May be called before set_up(), for all but what depends on children.
  virtual Traits traits() const { return {}; }
  virtual void describe(Description& /*description*/) const {}

  /// recover() sets up a safer version of itself, and says in a sentence what it has changed. It is
  /// called only where can_recover() holds. A parent asks its children.
  virtual bool can_recover(Failure /*failure*/) const { return false; }
  virtual std::string recover(Failure /*failure*/) { return {}; }

  /// Ends each solve. Returns a sentence on each change that set_up() has made by itself.
  virtual std::vector<std::string> conclude(const Feedback& /*feedback*/) { return {}; }

  /// Whether solves have slowed down so much that the next set_up() will start afresh.
  virtual bool has_aged() const { return false; }

  /// Only where A's own residual would mislead the method.
  virtual std::optional<RowWeights> row_weights() const { return std::nullopt; }

  // These let a method fuse M with its own kernels.
  virtual std::optional<Vector> as_diagonal() const { return std::nullopt; }
  virtual const FloatCycle* as_float_cycle() const { return nullptr; }

  // For a multilevel kind. Both wait.
  virtual linalg::Hierarchy hierarchy() const { return {}; }
  virtual LevelFacts level_facts() const { return {}; }
};

class PreconditionerNode;

/// What a composed kind asks of a child.
struct ChildRequest {
  linalg::SolverOptions defaults{};  ///< The dotted options override them.
  bool may_be_rough = false;         ///< See PreconditionerSpec.
  bool keeps_symmetry = false;       ///< The child's matrix is Hermitian wherever its parent's is.
};

/// What a kind is made from.
struct PreconditionerSpec {
  std::string name;  ///< For messages.
  DType dtype;

  /// With their settings applied, and their hints checked.
  linalg::SolverOptions options;

  /// It belongs to one solver, which keeps its input in a float's range and reports divergence.
  bool is_solvers_own = false;

  /// MINRES needs M positive, whatever the signs on A's diagonal.
  bool must_be_positive = false;

  /// A child may take a cheap smoother where its parent's approximation limits convergence.
  bool may_be_rough = false;

  /// For a composed kind: sets up child `number` on a matrix, as the dotted options say.
  std::function<std::shared_ptr<PreconditionerNode>(int number, const MatrixInfo&,
                                                    const ChildRequest&)>
      make_child{};
};

using PreconditionerFactory = std::unique_ptr<PreconditionerImpl> (*)(const PreconditionerSpec&);

class PreconditionerNode : public Operator,
                           public std::enable_shared_from_this<PreconditionerNode> {
 public:
  using Make = std::function<std::unique_ptr<PreconditionerImpl>()>;

  /// Sets up. `reads` are the options of the kind's row in the catalogue.
  PreconditionerNode(std::string name, std::vector<std::string> reads, Make make,
                     const MatrixInfo& a);

  /// Takes any matrix. If this or recover() throws, so does each use until a set-up succeeds.
  void set_up(const MatrixInfo& a);
  std::string recover(Failure failure);
  std::vector<std::string> conclude(const Feedback& feedback);

  const std::string& name() const { return name_; }
  const Traits& traits() const { return traits_; }
  Description describe() const;
  const PreconditionerImpl& impl() const;

  void apply(const Vector& x, const Vector& y) const override { impl().apply(x, y); }
  SharedOperator adjoint() const override;
  std::optional<Vector> as_diagonal() const override { return impl().as_diagonal(); }
  bool recordable() const override { return traits_.is_recordable && !space().is_distributed(); }
  int64_t generation() const override { return generation_; }

 private:
  std::unique_ptr<PreconditionerImpl> take_impl();

  std::string name_;
  std::vector<std::string> reads_;
  Make make_;
  std::unique_ptr<PreconditionerImpl> impl_;
  Traits traits_;
  int64_t generation_ = 0;
};

}  // namespace cusk::detail
