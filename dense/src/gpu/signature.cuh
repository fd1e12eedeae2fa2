// Precedes a RawKernel's source. The host reads the kernel's parameter types out of the mangled
// name of signature<...>, where each is four numbers: form, bytes, the element's kind and its
// bytes.

namespace cusk::detail::scalar {

template <int... Numbers>
struct List {};

template <int... First, int... Second>
List<First..., Second...> operator+(List<First...>, List<Second...>);

enum Form { value, pointer, const_pointer, view, const_view };

// As DType::Kind counts, and then any other type.
template <class T>
constexpr int kind = 5;
template <class R>
constexpr int kind<Complex<R>> = 4;
#define CUSK_KIND(T, number) \
  template <>                \
  constexpr int kind<T> = number;
#define CUSK_INTEGER_KINDS(T) CUSK_KIND(signed T, 1) CUSK_KIND(unsigned T, 2)
// clang-format off
CUSK_KIND(bool, 0) CUSK_KIND(float, 3) CUSK_KIND(double, 3)
CUSK_INTEGER_KINDS(char) CUSK_INTEGER_KINDS(short) CUSK_INTEGER_KINDS(int)
CUSK_INTEGER_KINDS(long) CUSK_INTEGER_KINDS(long long)
    // clang-format on

    template <class T>
    constexpr int bytes_of() {
  if constexpr (!is_same<T, void> && requires { sizeof(T); }) {
    return sizeof(T);
  } else {
    return 0;
  }
}

template <class T>
struct Parameter : List<value, sizeof(T), kind<T>, sizeof(T)> {};
template <class T>
struct Parameter<T*> : List<pointer, 8, kind<T>, bytes_of<T>()> {};
template <class T>
struct Parameter<const T*> : List<const_pointer, 8, kind<T>, bytes_of<T>()> {};
template <class T>
struct Parameter<StridedView<T>> : List<view, sizeof(StridedView<T>), kind<T>, sizeof(T)> {};
template <class T>
struct Parameter<StridedView<const T>>
    : List<const_view, sizeof(StridedView<T>), kind<T>, sizeof(T)> {};

template <class... Parameters>
auto describe(void (*)(Parameters...)) -> decltype((List<>{} + ... + Parameter<Parameters>{}));

template <class Numbers>
__global__ void signature() {}

}  // namespace cusk::detail::scalar
