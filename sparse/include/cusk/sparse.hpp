#pragma once

#include <cusk/core.hpp>
#include <cusk/sparse/algebra.hpp>
#include <cusk/sparse/assembly.hpp>
#include <cusk/sparse/bsr.hpp>
#include <cusk/sparse/construct.hpp>
#include <cusk/sparse/coo.hpp>
#include <cusk/sparse/csc.hpp>
#include <cusk/sparse/csr.hpp>
#include <cusk/sparse/dirichlet.hpp>
#include <cusk/sparse/gallery.hpp>
#include <cusk/sparse/graphs.hpp>
#include <cusk/sparse/matmul.hpp>
#include <cusk/sparse/packed.hpp>
#include <cusk/sparse/product_plan.hpp>
#include <cusk/sparse/reductions.hpp>
#include <cusk/sparse/triangular.hpp>
