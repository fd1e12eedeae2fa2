#include <algorithm>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include <reference/sparse.hpp>

namespace reference {

Matrix read_matrix_market(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string banner;
  std::getline(file, banner);
  std::transform(banner.begin(), banner.end(), banner.begin(),
                 [](char c) { return std::tolower(c); });
  const auto says = [&](const char* word) { return banner.find(word) != std::string::npos; };
  std::stringstream numbers;
  for (std::string line; std::getline(file, line);)
    numbers << line.substr(0, line.find('%')) << '\n';

  std::int64_t rows = 0;
  std::int64_t columns = 1;
  numbers >> rows;
  if (!says("vector")) numbers >> columns;

  std::vector<Triplet> triplets;
  const auto read_entry = [&](std::int64_t i, std::int64_t j) {
    double real = 1;
    double imaginary = 0;
    if (!says("pattern")) numbers >> real;
    if (says("complex")) numbers >> imaginary;
    const Complex value(real, imaginary);
    triplets.push_back({i, j, value});
    if (i == j || says("general")) return;
    triplets.push_back(
        {j, i, says("skew") ? -value : (says("hermitian") ? std::conj(value) : value)});
  };

  if (says("array")) {
    for (std::int64_t j = 0; j < columns; ++j) {
      for (std::int64_t i = says("general") ? 0 : j + (says("skew") ? 1 : 0); i < rows; ++i)
        read_entry(i, j);
    }
  } else {
    std::int64_t count = 0;
    for (numbers >> count; count > 0; --count) {
      std::int64_t i = 0;
      std::int64_t j = 1;
      numbers >> i;
      if (!says("vector")) numbers >> j;
      read_entry(i - 1, j - 1);
    }
  }
  if (!numbers) throw std::runtime_error("the reference cannot read " + path.string());
  return from_triplets(rows, columns, triplets);
}

}  // namespace reference
