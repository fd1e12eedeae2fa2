#include <algorithm>

#include <cusk/internal/overlap.hpp>
#include <cusk/internal/pending_reads.hpp>

#include "expression/node.hpp"

namespace cusk::detail::dense {
namespace {

bool reads(const Node& node, const UntypedArray& target) {
  if (node.op != Op::position && may_overlap(target, node.array)) return true;
  return std::ranges::any_of(node.operands,
                             [&](const Term& operand) { return reads(operand.node(), target); });
}

}  // namespace

struct Deferred::State final : PendingRead {
  explicit State(Term deferred) : term(std::move(deferred)) {}

  void before_write(const UntypedArray* target) override {
    if (done || (target != nullptr && !reads(term.node(), *target))) return;
    done = true;
    try {
      term = evaluate(term);
    } catch (...) {
      done = false;
      throw;
    }
  }
  bool is_done() const override { return done; }

  Term term;
  bool done = false;
};

Deferred::Deferred(Term term) : state_(std::make_shared<State>(std::move(term))) {
  watch_writes(state_);
}

const Term& Deferred::peek() const { return state_->term; }

const Term& Deferred::take() const {
  state_->done = true;
  return state_->term;
}

}  // namespace cusk::detail::dense
