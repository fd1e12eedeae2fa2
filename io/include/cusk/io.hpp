#pragma once

#include <cusk/io/error.hpp>
#include <cusk/io/matrix_market.hpp>
#include <cusk/sparse.hpp>
