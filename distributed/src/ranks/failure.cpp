#include "ranks/failure.hpp"

#include <algorithm>
#include <cstdio>
#include <new>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include <cusk/io/error.hpp>
#include <cusk/linalg/error.hpp>

#include "ranks/channel.hpp"

namespace cusk::detail::mpi {
namespace {

struct Kind {
  bool (*holds)(const std::exception*);
  std::exception_ptr (*make)(const std::string&);
};

template <class Caught, class Thrown = Caught>
constexpr Kind kind_for{
    [](const std::exception* error) { return dynamic_cast<const Caught*>(error) != nullptr; },
    [](const std::string& message) { return std::make_exception_ptr(Thrown(message)); }};

// Each comes before its base.
constexpr std::array kinds{kind_for<ValueError>,
                           kind_for<ShapeError>,
                           kind_for<IndexError>,
                           kind_for<OverflowError>,
                           kind_for<DeviceError>,
                           kind_for<OutOfMemoryError>,
                           kind_for<std::bad_alloc, OutOfMemoryError>,
                           kind_for<linalg::LinAlgError>,
                           kind_for<io::NotFoundError>,
                           kind_for<io::FileError>,
                           kind_for<io::FormatError>,
                           kind_for<Error>,
                           kind_for<std::exception, Error>};
constexpr int foreign = kinds.size() - 1;

Cause cause_with(std::ptrdiff_t kind, const char* message) {
  Cause cause{static_cast<int>(kind)};
  std::snprintf(cause.message.data(), cause.message.size(), "%s", message);
  return cause;
}

}  // namespace

bool Cause::is_foreign() const { return kind == foreign; }

std::int64_t Cause::fingerprint() const {
  const std::size_t hash = std::hash<std::string_view>()(message.data()) + kind;
  return static_cast<std::int64_t>(hash >> 1);
}

void Cause::throw_from(int rank) const {
  std::rethrow_exception(kinds.at(kind).make(fmt::format("on rank {}: {}", rank, message.data())));
}

std::exception_ptr failure_of(const std::function<void()>& work) noexcept {
  try {
    work();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

Cause cause_of(const std::exception_ptr& failure) noexcept {
  try {
    if (failure) std::rethrow_exception(failure);
    return {};
  } catch (const PartnerFailed&) {
    return {};
  } catch (const std::exception& error) {
    const auto* kind = std::ranges::find_if(kinds, [&](Kind one) { return one.holds(&error); });
    const bool lacks_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    return cause_with(kind - kinds.begin(), lacks_memory ? "out of host memory" : error.what());
  } catch (...) {
    return cause_with(foreign, "something was thrown that is no std::exception");
  }
}

}  // namespace cusk::detail::mpi
