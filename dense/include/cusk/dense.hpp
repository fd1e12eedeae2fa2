#pragma once

#include <cusk/core.hpp>
#include <cusk/dense/calculus.hpp>
#include <cusk/dense/creation.hpp>
#include <cusk/dense/elementwise.hpp>
#include <cusk/dense/expression.hpp>
#include <cusk/dense/indexing.hpp>
#include <cusk/dense/kernel_cache.hpp>
#include <cusk/dense/operators.hpp>
#include <cusk/dense/products.hpp>
#include <cusk/dense/reductions.hpp>
#include <cusk/dense/shapes.hpp>
#include <cusk/dense/sorting.hpp>
#include <cusk/dense/user_kernels.hpp>

template <class Self>
struct cusk::detail::DenseOptions {
  using Axis = AxisOptions;
  using Index = IndexOptions;
  using Sort = SortOptions;
};
