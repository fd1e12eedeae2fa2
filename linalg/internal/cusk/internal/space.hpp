#pragma once

// How the solvers reach other processes without knowing MPI. In one process it all does nothing.

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <cusk/core/array.hpp>
#include <cusk/internal/halo/route.hpp>
#include <cusk/internal/portable.hpp>

namespace cusk::detail {

/// Several processes, each of which makes the same calls in the same order.
class Ranks {
 public:
  /// left = left + right, on so many bytes.
  using Add = void (*)(void* left, const void* right, std::size_t bytes);

  virtual ~Ranks() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  /// Leaves the same bits in every rank's host memory.
  virtual void allreduce(void* data, std::size_t bytes, Add add) const = 0;

  /// The same for plain sums, which a network may be able to add by itself.
  virtual void add_up(std::span<double> sums) const = 0;

  /// Runs `work`, within which the ranks may communicate. If it throws on any rank, the outermost
  /// of these calls throws on all.
  virtual void together(const std::function<void()>& work) const = 0;

  /// The same, but it is this call that throws on all, so that the ranks can go on.
  virtual void recoverably(const std::function<void()>& work) const = 0;

  /// Throws ValueError on all ranks unless the text is the same on all.
  virtual void require_same(std::string_view name, const std::string& text) const = 0;

  /// Each rank's number.
  virtual std::vector<std::int64_t> allgather(std::int64_t own) const = 0;

  /// The sum of the lower ranks' numbers.
  std::int64_t items_before(std::int64_t own) const;

  /// The route on which each rank is sent that many items.
  virtual Route route_for(const std::vector<std::int64_t>& counts) const = 0;

  /// Sends `out` along the route, and receives `in`. An item is a place along the first axis. The
  /// arrays are contiguous and on one device. `meanwhile` may be empty, and must not write `out` or
  /// touch `in`. Waits for `out`, but not for `meanwhile`.
  virtual void exchange(const Route& route, const UntypedArray& out, const UntypedArray& in,
                        const std::function<void()>& meanwhile) const = 0;

  /// The same into a new array.
  UntypedArray exchanged(const Route& route, const UntypedArray& out) const;
};

using SharedRanks = std::shared_ptr<const Ranks>;

/// A number, or a struct that declares that its `+` only adds doubles, member by member.
template <class Sum>
concept PlainSum = std::same_as<Sum, double> || std::same_as<Sum, Complex<double>> || requires {
  typename Sum::IsPlainSum;
};

/// Where an operator's rows and columns lie among those of all ranks.
struct Space {
  SharedRanks ranks{};  ///< Null in one process.
  Shape whole{};        ///< Of all ranks' parts together, if there are several.
  std::int64_t first_row = 0;
  std::int64_t first_column = 0;

  bool is_distributed() const { return ranks != nullptr; }
  std::int64_t whole_rows(std::int64_t own) const { return is_distributed() ? whole[0] : own; }

  /// That of the operator's adjoint or inverse.
  Space transposed() const {
    return is_distributed() ? Space{ranks, {whole[1], whole[0]}, first_column, first_row} : Space{};
  }

  /// For any trivially copyable type with `+`.
  template <class Sum>
  Sum allreduce(Sum own) const {
    static_assert(std::is_trivially_copyable_v<Sum>);
    if (!is_distributed()) return own;
    if constexpr (PlainSum<Sum>) {
      // NOLINTNEXTLINE(bugprone-sizeof-expression): a Sum may be one double
      auto sums = std::bit_cast<std::array<double, sizeof(Sum) / sizeof(double)>>(own);
      ranks->add_up(sums);
      return std::bit_cast<Sum>(sums);
    } else {
      ranks->allreduce(&own, sizeof own, [](void* left, const void* right, std::size_t /*bytes*/) {
        Sum first;
        Sum second;
        std::memcpy(&first, left, sizeof first);
        std::memcpy(&second, right, sizeof second);
        first = first + second;
        std::memcpy(left, &first, sizeof first);
      });
      return own;
    }
  }

  bool any(bool own) const { return allreduce(own ? 1 : 0) > 0; }
  double largest(double own) const;

  /// The least of the places that ranks have found, each counted from its own `first`.
  std::optional<std::int64_t> earliest(std::optional<std::int64_t> own, std::int64_t first) const;

  /// Adds all ranks' contiguous arrays, in place. Waits, if there are several.
  void add_up(const Array<double>& own) const;

  template <class Work>
  void together(const Work& work) const {
    return is_distributed() ? ranks->together(work) : work();
  }
  template <class Work>
  void recoverably(const Work& work) const {
    return is_distributed() ? ranks->recoverably(work) : work();
  }
};

/// linalg::rigid_body_modes, about the centre of all ranks' nodes. A shell's node has three angles
/// after its displacements.
Array<double> rigid_body_modes(const UntypedArray& coordinates, const Space& space,
                               bool is_shell = false);

}  // namespace cusk::detail
