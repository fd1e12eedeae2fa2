#pragma once

#include <cusk/core.hpp>
#include <cusk/sparse/coo.hpp>
#include <cusk/sparse/csr.hpp>
#include <cusk/sparse/gallery.hpp>
#include <cusk/sparse/matmul.hpp>
#include <cusk/sparse/packed.hpp>
