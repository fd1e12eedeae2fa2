#include "operator/corrections.hpp"

#include <algorithm>

#include <cusk/internal/for_each.hpp>

#include "base/vector_kernels.hpp"
#include "operator/composite.hpp"

namespace cusk::detail {
namespace {

// y[to] = weights (x[from] - less), plus the old y[to] if it adds. Any but x and y may be left out.
struct Move {
  const Vector& x;
  const Vector& y;
  Subset from{}, to{};
  std::optional<Vector> less{}, weights{};
  bool adds = false;
};

template <class K>
struct MoveElement {
  const K *x, *less, *weights;
  const int32_t *from, *to;
  K* y;
  bool adds;

  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    K value = x[from != nullptr ? from[i] : i];
    if (less != nullptr) value = value - less[i];
    if (weights != nullptr) value = weights[i] * value;
    K& target = y[to != nullptr ? to[i] : i];
    target = adds ? target + value : value;
  }
};

void run(const Move& move) {
  const auto list = [](const Subset& rows) {
    return rows ? csr::values_in<int32_t>(*rows) : nullptr;
  };
  with_kernel_type(move.y.dtype, [&]<class K>(K /*type*/) {
    for_each(move.y.device(), move.to ? move.to->size() : move.y.size(),
             MoveElement<K>{move.x.in<K>(), move.less ? move.less->in<K>() : nullptr,
                            move.weights ? move.weights->in<K>() : nullptr, list(move.from),
                            list(move.to), move.y.out<K>(), move.adds});
  });
}

class SuccessiveCorrections final : public Operator {
 public:
  SuccessiveCorrections(const Operator& like, std::vector<SubspaceCorrection> steps,
                        bool is_adjoint)
      : Operator(like.shape(), like.dtype(), like.device()),
        steps_(std::move(steps)),
        is_adjoint_(is_adjoint) {}

  void apply(const Vector& x, const Vector& y) const override {
    is_adjoint_ ? run_backwards(x, y) : run_forwards(x, y);
  }

  bool recordable() const override {
    return std::ranges::all_of(operands(), &Operator::recordable);
  }

  int64_t generation() const override {
    int64_t sum = 0;
    for (const Operator* operand : operands()) sum += operand->generation();
    return sum;
  }

  SharedOperator adjoint() const override {
    std::vector<SubspaceCorrection> turned = steps_;
    const Operator* last_coupling = nullptr;
    SharedOperator its_adjoint;
    for (SubspaceCorrection& step : turned) {
      if (step.solve) step.solve = adjoint_of(*step.solve);
      if (!step.coupling) continue;
      // Steps often share a matrix, and each adjoint of it would be a copy.
      if (std::exchange(last_coupling, step.coupling.get()) != step.coupling.get()) {
        its_adjoint = adjoint_of(*step.coupling);
      }
      step.coupling = its_adjoint;
    }
    return std::make_shared<SuccessiveCorrections>(*this, std::move(turned), !is_adjoint_);
  }

 private:
  std::vector<const Operator*> operands() const {
    std::vector<const Operator*> all;
    for (const SubspaceCorrection& step : steps_) {
      if (step.solve) all.push_back(step.solve.get());
      if (step.coupling) all.push_back(step.coupling.get());
    }
    return all;
  }

  // Beside its operands' work, a step moves 4 or 5 vectors, and 6 if it has a general solve.
  void run_forwards(const Vector& x, const Vector& y) const {
    bool adds = steps_.front().to.has_value();
    if (adds) y.fill(0);
    for (const SubspaceCorrection& step : steps_) {
      std::optional<Vector> coupled;
      if (step.coupling) coupled = product_with(*step.coupling, y);
      const auto diagonal = step.solve ? step.solve->as_diagonal() : std::nullopt;
      if (diagonal || !step.solve) {
        run({x, y, step.from, step.to, coupled, diagonal, adds});
      } else {
        Vector r = x;
        if (coupled || step.from) {
          r = coupled ? *coupled : Vector::empty(dtype(), step.from.value().size(), device());
          run({.x = x, .y = r, .from = step.from, .less = coupled});
        }
        run({.x = product_with(*step.solve, r), .y = y, .to = step.to, .adds = adds});
      }
      adds = true;
    }
  }

  // The steps hold their operands' adjoints.
  void run_backwards(const Vector& x, const Vector& y) const {
    const Vector rest = x.copy();
    y.fill(0);
    for (auto k = steps_.size(); k-- > 0;) {
      const SubspaceCorrection& step = steps_[k];
      Vector v = step.to ? Vector(taken(rest, *step.to)) : rest.copy();
      if (step.solve) v = product_with(*step.solve, v);
      run({.x = v, .y = y, .to = step.from, .adds = true});
      if (step.coupling) add_scaled(rest, -1, product_with(*step.coupling, v), rest);
    }
  }

  std::vector<SubspaceCorrection> steps_;
  bool is_adjoint_;
};

class Selection final : public Operator {
 public:
  Selection(const Shape& shape, const UntypedArray& rows, DType dtype, bool is_adjoint)
      : Operator(shape, dtype, rows.buffer.device()), rows_(rows), is_adjoint_(is_adjoint) {}

  void apply(const Vector& x, const Vector& y) const override {
    if (!is_adjoint_) return run({.x = x, .y = y, .from = rows_});
    y.fill(0);
    run({.x = x, .y = y, .to = rows_});
  }

  SharedOperator adjoint() const override {
    return std::make_shared<Selection>(Shape(shape()[1], shape()[0]), rows_, dtype(), !is_adjoint_);
  }

 private:
  UntypedArray rows_;
  bool is_adjoint_;
};

class DiagonalOperator final : public Operator {
 public:
  DiagonalOperator(const Vector& diagonal, bool is_adjoint)
      : Operator({diagonal.size(), diagonal.size()}, diagonal.dtype, diagonal.device()),
        diagonal_(diagonal),
        is_adjoint_(is_adjoint) {}

  void apply(const Vector& x, const Vector& y) const override {
    (is_adjoint_ ? multiply_conjugates : multiply_elements)(diagonal_, x, y);
  }
  std::optional<Vector> as_diagonal() const override {
    return is_adjoint_ ? std::nullopt : std::optional(diagonal_);
  }
  SharedOperator adjoint() const override {
    return std::make_shared<DiagonalOperator>(diagonal_, !is_adjoint_);
  }

 private:
  Vector diagonal_;
  bool is_adjoint_;
};

class OfPackedMatrix final : public Operator {
 public:
  OfPackedMatrix(const Operator& a, std::shared_ptr<PackedMatrix> packed)
      : Operator(a.shape(), a.dtype(), a.device()),
        packed_(std::move(packed)),
        is_recordable_(a.recordable()) {}

  void apply(const Vector& x, const Vector& y) const override { packed_->apply(x, y); }
  bool recordable() const override { return is_recordable_; }

  // Without a Space, like the other operands.
  SharedOperator adjoint() const override {
    const SharedMatrix turned = packed_->unpacked()->adjoint()->matrix();
    return std::make_shared<OfPackedMatrix>(*turned, turned->pack());
  }

 private:
  std::shared_ptr<PackedMatrix> packed_;
  bool is_recordable_;
};

}  // namespace

SharedOperator successive_corrections(const Operator& like, std::vector<SubspaceCorrection> steps) {
  return std::make_shared<SuccessiveCorrections>(like, std::move(steps), false);
}

SharedOperator selection(const UntypedArray& rows, int64_t length, DType dtype) {
  return std::make_shared<Selection>(Shape(rows.size(), length), rows, dtype, false);
}

SharedOperator diagonal_operator(const Vector& diagonal) {
  return std::make_shared<DiagonalOperator>(diagonal, false);
}

bool PackedOperator::take(const SparseOperator& a, const std::shared_ptr<PackedMatrix>& lent) {
  const bool is_same =
      lent ? lent == packed_ : packed_ && !is_lent_ && packed_->refresh(a) != Change::pattern;
  if (is_same) return false;
  *this = {};
  is_lent_ = lent != nullptr;
  packed_ = lent ? lent : a.pack();
  shared_ = std::make_shared<OfPackedMatrix>(a, packed_);
  return true;
}

}  // namespace cusk::detail
