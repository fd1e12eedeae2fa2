#pragma once

#include <cusk/distributed/files.hpp>
#include <cusk/distributed/gallery.hpp>
#include <cusk/distributed/matrix.hpp>
#include <cusk/distributed/ranks.hpp>
#include <cusk/linalg.hpp>
