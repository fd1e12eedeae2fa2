/* A library in C that is built as `nvcc --default-stream per-thread` would. */

#define CUDA_API_PER_THREAD_DEFAULT_STREAM 1
#include <cusk/c.h>
