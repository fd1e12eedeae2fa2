cusk_module(random "Random numbers"
  SOURCES
    src/distributions/parameters.cpp
    src/engine/generator.cpp
    src/sampling/sampling.cpp
  KERNELS
    src/distributions/continuous_kernels.cpp
    src/distributions/discrete_kernels.cpp
    src/sampling/index_kernels.cpp
    src/sampling/weighted_kernels.cpp)
