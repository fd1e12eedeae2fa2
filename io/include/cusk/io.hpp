#pragma once

#include <cusk/io/bundle.hpp>
#include <cusk/io/entry.hpp>
#include <cusk/io/error.hpp>
#include <cusk/io/file.hpp>
#include <cusk/io/load_save.hpp>
#include <cusk/io/matrix_market.hpp>
#include <cusk/io/progress.hpp>
#include <cusk/sparse.hpp>
