#pragma once

#include <cusk/core/array.hpp>
#include <cusk/core/buffer.hpp>
#include <cusk/core/creation.hpp>
#include <cusk/core/device.hpp>
#include <cusk/core/dtype.hpp>
#include <cusk/core/error.hpp>
#include <cusk/core/float16.hpp>
#include <cusk/core/graph.hpp>
#include <cusk/core/memory.hpp>
#include <cusk/core/shape.hpp>
#include <cusk/core/slice.hpp>
#include <cusk/core/stream.hpp>
