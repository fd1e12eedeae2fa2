// What users' own code may expect, which NVRTC does not define.

#include "cusk/dense/strided_view.hpp"
#include "portable/complex_functions.hpp"

#define M_PI 3.14159265358979323846
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fffffff)
