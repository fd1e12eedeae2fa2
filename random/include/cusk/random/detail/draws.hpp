#pragma once

// Each function moves `state` on only if it succeeds.

#include <concepts>
#include <cstdint>

#include <cusk/core/array.hpp>
#include <cusk/random/options.hpp>
#include <cusk/random/state.hpp>

namespace cusk::detail::draws {

template <class T>
concept Floating = std::same_as<T, float> || std::same_as<T, double>;

template <class A>
concept Writable = std::same_as<A, Array<typename A::value_type>>;

template <class A>
concept FloatingArray = Writable<A> && Floating<typename A::value_type>;

template <class A>
concept IntegerArray = Writable<A> && std::integral<typename A::value_type>;

template <class A>
concept Int64Array = std::same_as<A, Array<std::int64_t>>;

using random::State;

void draw(State& state, const UntypedArray& out, const random::UniformOptions& options);
void draw(State& state, const UntypedArray& out, const random::IntegersOptions& options);
void draw(State& state, const UntypedArray& out, const random::NormalOptions& options);
void draw(State& state, const UntypedArray& out, const random::LognormalOptions& options);
void draw(State& state, const UntypedArray& out, const random::ExponentialOptions& options);
void draw(State& state, const UntypedArray& out, const random::GammaOptions& options);
void draw(State& state, const UntypedArray& out, const random::BetaOptions& options);
void draw(State& state, const UntypedArray& out, const random::ChisquareOptions& options);
void draw(State& state, const UntypedArray& out, const random::StandardTOptions& options);
void draw(State& state, const UntypedArray& out, const random::PoissonOptions& options);
void draw(State& state, const UntypedArray& out, const random::BinomialOptions& options);

/// Fills `out` with indices below `items`.
void choose(State& state, std::int64_t items, const UntypedArray& out,
            const random::ChoiceOptions& options);
void choose(State& state, const UntypedArray& items, const UntypedArray& out,
            const random::ChoiceOptions& options);

/// The shape of `items`, with `size` in place of `axis`.
Shape shape_of_choice(const Shape& items, const Shape& size, int axis);

void permute(State& state, std::int64_t items, const UntypedArray& out);
/// `out` may overlap `items`.
void permute(State& state, const UntypedArray& items, const UntypedArray& out, int axis);

}  // namespace cusk::detail::draws
