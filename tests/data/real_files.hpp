#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <vector>

#include <gtest/gtest.h>

namespace support {

/// The collection of real files that $CUSK_TEST_DATA names.
class RealFiles : public testing::Test {
 protected:
  using Row = std::map<std::string, std::string>;

  void SetUp() override {
    const char* folder = std::getenv("CUSK_TEST_DATA");
    data = folder == nullptr ? "" : folder;
    if (!exists(data / "matrices.tsv")) {
      GTEST_SKIP() << "CUSK_TEST_DATA names no folder with matrices.tsv";
    }
  }

  std::filesystem::path path_of(const Row& row) const { return data / "matrices" / row.at("file"); }

  std::vector<Row> catalogue(const char* file = "matrices.tsv") const {
    std::ifstream table(data / file);
    std::string header;
    std::getline(table, header);
    std::vector<Row> rows;
    for (std::string line; std::getline(table, line);) {
      std::istringstream names(header);
      std::istringstream cells(line);
      Row& row = rows.emplace_back();
      for (std::string name; std::getline(names, name, '\t');) std::getline(cells, row[name], '\t');
    }
    EXPECT_FALSE(rows.empty());
    return rows;
  }

  std::vector<std::filesystem::path> files_of(const char* folder) const {
    std::vector<std::filesystem::path> paths(std::filesystem::directory_iterator(data / folder),
                                             {});
    EXPECT_FALSE(paths.empty());
    return paths;
  }

  std::filesystem::path data;
};

}  // namespace support
