// Files that other programs wrote.

#include "data/real_files.hpp"
#include "io/samples.hpp"

namespace {

using namespace cusk;
using namespace support;

Complex sum_of(const Vector& values) {
  return std::accumulate(values.begin(), values.end(), Complex());
}

// Python's "2.5", "1j" or "(3+4j)".
Complex parse_complex(const std::string& text) {
  if (!text.ends_with(')')) {
    return text.ends_with('j') ? Complex(0, std::stod(text)) : std::stod(text);
  }
  std::size_t length = 0;
  const double real = std::stod(text.substr(1), &length);
  return {real, std::stod(text.substr(1 + length))};
}

Shape parse_shape(const std::string& text, bool is_reversed) {
  std::vector<std::int64_t> extents;
  std::istringstream parts(text);
  for (std::string part; std::getline(parts, part, 'x');) extents.push_back(std::stoll(part));
  if (is_reversed) std::ranges::reverse(extents);
  return extents;
}

TEST_F(RealFiles, Hdf5FilesMatchTheirCatalogue) {
  for (const Row& row : catalogue("hdf5.tsv")) {
    const std::string& name = row.at("path");
    SCOPED_TRACE(row.at("file") + name);
    const io::File file(data / "hdf5" / row.at("file"), io::Mode::read, {.unpack = false});
    const Shape shape = parse_shape(row.at("shape"), row.at("notes").ends_with("reverse"));
    EXPECT_EQ(file.info(name).shape, shape);
    const Array<Complex> dense = file.read<Complex>(name);
    EXPECT_EQ(dense.shape(), shape);
    const Complex sum = parse_complex(row.at("sum_in_64bit"));
    EXPECT_LE(std::abs(sum_of(to_reference(dense)) - sum), 1e-11 * std::abs(sum));
    if (row.at("kind") == "dataset") continue;
    const auto a = file.read_csr<Complex>(name);
    EXPECT_EQ(a.nnz(), std::stoll(row.at("nnz")));
    EXPECT_NO_THROW(sparse::Csr<Complex>::borrow(a.shape(), a.indptr(), a.indices(), a.data()));
  }
}

TEST_F(RealFiles, AllThatAnHdf5FileListsLoads) {
  for (const fs::path& path : files_of("hdf5")) {
    EXPECT_EQ(io::load_all(path).names().size(),
              std::ranges::count_if(io::list(path), &io::Entry::holds_numbers))
        << path;
  }
}

TEST_F(RealFiles, MatlabArraysKeepMatlabsOrientation) {
  const io::File arrays(data / "hdf5/matlab73_array.mat");
  EXPECT_TRUE(same_array(arrays.read("a2x2"), asarray({{1., 3.}, {4., 2.}})));
  EXPECT_TRUE(same_array(arrays.read("a2x2", {0}), asarray({1., 3.})));
  EXPECT_EQ(arrays.read("a2x1").shape(), Shape(2, 1));
  EXPECT_EQ(arrays.read("empty").shape(), Shape(0, 0));
  EXPECT_ERROR(io::FormatError, "MATLAB class 'char'", arrays.read("string"));
  const io::File matrices(data / "hdf5/matlab73_sparse.mat");
  EXPECT_TRUE(same_array(matrices.read("sparse_random"),
                         asarray({{0., 6., 0.}, {8., 0., 1.}, {0., 0., 9.}})));
  EXPECT_EQ(matrices.read_csr("sparse_zeros").nnz(), 0);
  EXPECT_EQ(matrices.info("sparse_logical").dtype, "bool");
}

TEST_F(RealFiles, TextInHdf5IsRead) {
  const io::File file(data / "hdf5/10x_v3.0.0.h5");
  const std::vector<std::string> barcodes = file.read_strings("matrix/barcodes");
  ASSERT_EQ(barcodes.size(), 1107);
  EXPECT_EQ(barcodes[0], "AAACCCAAGGAGAGTA-1");
}

TEST_F(RealFiles, FilesAsSavedAreReadOrRefusedByCause) {
  const fs::path folder = data / "as-saved";
  if (!exists(folder)) GTEST_SKIP() << "CUSK_TEST_DATA has no as-saved/";
  const auto matrix = asarray({{4., -1., 0.}, {-2., 5., 0.5}, {0., 1.25, 3.}});
  for (const char* name : {"excel_sep.csv", "octave_sparse.txt", "r_writetable_comma.csv",
                           "r_writetable_noquote.txt"}) {
    EXPECT_TRUE(same_array(io::load_csr(folder / name).to_dense(), matrix)) << name;
  }
  const std::map<std::string, Vector> vectors{{"f_es.mtx", {1.5, 2e-120, -3.0000000000000001e105}},
                                              {"f_list.mtx", {{1, 2}, {3, -1}}},
                                              {"numpy_complex.txt", {{1, 2}, {3, -1}}},
                                              {"matlab_complex.csv", {{1, 2}, {3, -1}, {0, 1}, 2}}};
  for (const auto& [name, values] : vectors) {
    EXPECT_EQ(to_reference(io::load<Complex>(folder / name)), values) << name;
  }
  EXPECT_DOUBLE_EQ(io::load(folder / "packed.nc")(0).item(), 274.15);
  const std::map<std::string, std::string> causes{{"pandas_noindex.csv", "pandas"},
                                                  {"pandas_b_noindex.csv", "pandas"},
                                                  {"matlab_find_triplets.txt", "triplets"},
                                                  {"octave_two_vars.txt", "'b' follows 'A'"},
                                                  {"hermitian_bad_diag.mtx", "diagonal"},
                                                  {"damaged_crash.h5", "heap"},
                                                  {"damaged_hang.h5", "heap"},
                                                  {"blank.mtx.bz2", "inflates"},
                                                  {"hollow.h5", "allow_huge"},
                                                  {"nnz.mtx.gz", "ends after 1"}};
  for (const auto& refused : causes) {
    EXPECT_ERROR(io::FormatError, refused.second, io::load_all(folder / refused.first));
  }
}

TEST_F(RealFiles, The10xMatrixIsTheSameInBothFormats) {
  EXPECT_TRUE(
      same_matrix(to_reference(io::load_csr(data / "mtx-forms/valid/10x_v3_matrix.mtx.gz")),
                  to_reference(io::load_csr(data / "hdf5/10x_v3.0.0.h5", {.name = "matrix"}))));
}

TEST_F(RealFiles, NumpyArraysInEveryOrder) {
  const fs::path folder = data / "numpy";
  const Array<double> count = counting({2, 3, 4});
  EXPECT_TRUE(same_array(io::load(folder / "ndarray_f64_big_endian_fortran.npy"), count));
  EXPECT_TRUE(same_array(io::load(folder / "ndarray_f64_big_endian_standard.npy"), count));
  Vector mixed = to_reference(count);
  for (Complex& value : mixed) value *= Complex(1, -1);
  EXPECT_EQ(to_reference(io::load<Complex>(folder / "ndarray_c64_big_endian_fortran.npy")), mixed);
  EXPECT_EQ(to_reference(io::load<Complex>(folder / "ndarray_c64_little_endian_standard.npy")),
            mixed);
  EXPECT_EQ(
      std::ranges::count(io::load<bool>(folder / "ndarray_bool_standard.npy").to_vector(), true),
      14);
  EXPECT_EQ(sum_of(to_reference(io::load(folder / "npyz_c-order.npy"))), 84.);
  EXPECT_TRUE(
      same_array(io::load(folder / "npyz_f-order.npy"), io::load(folder / "npyz_c-order.npy")));
  for (const char* name : {"npyz_compressed.npz", "npyz_uncompressed.npz"}) {
    const io::Bundle all = io::load_all(folder / name);
    EXPECT_TRUE(same_array(all.array("ints"), counting(4, 1)));
    EXPECT_TRUE(same_array(all.array("floats"), counting({2, 1}, 1)));
  }
}

TEST_F(RealFiles, ScipyMatricesInEveryFormat) {
  const auto load = [&](const std::string& format) {
    return io::load_npz(data / ("numpy/npyz_sparse_" + format + ".npz")).to_dense();
  };
  const auto expected =
      asarray({{1., 0., 4., 0., 0., 0.}, {0., 2., 0., 0., 0., 0.}, {6., 0., 7., 0., 0., 0.}});
  for (const char* format : {"bsr", "coo", "csc", "csr", "dia"}) {
    EXPECT_TRUE(same_array(load(format), expected)) << format;
  }
  EXPECT_EQ(load("coo-dupes")(2, 3).item(), 30);
  EXPECT_TRUE(
      same_array(load("csr-unsorted"), asarray({{2., 0., 2.}, {0., 1., 0.}, {2., 0., 2.}})));
}

TEST_F(RealFiles, ValidFormsLoad) {
  for (const fs::path& path : files_of("mtx-forms/valid")) {
    // Another test has this one, which has no plain twin for the reference to read.
    if (path.filename() == "10x_v3_matrix.mtx.gz") continue;
    // Its collection passes this one, though 30 + 3i is on its diagonal.
    if (path.filename() == "fmm_matrix_coordinate_complex_hermitian.mtx") {
      EXPECT_ERROR(io::FormatError, "has a real diagonal", io::mmread_array<Complex>(path));
      continue;
    }
    EXPECT_EQ(to_reference(io::mmread_array<Complex>(path)),
              reference::to_dense(reference::read_matrix_market(
                  path.extension() == ".mtx" ? path : fs::path(path).replace_extension())))
        << path;
  }
}

TEST_F(RealFiles, InvalidFormsAreRefused) {
  for (const fs::path& path : files_of("mtx-forms/invalid")) {
    EXPECT_ERROR(io::FormatError, ", line ", io::mmread<Complex>(path)) << path;
    EXPECT_THROW(io::load<Complex>(path), io::FormatError) << path;
  }
}

TEST_F(RealFiles, EdgeFormsLoadExactlyOrAreRefused) {
  const Vector eye{1, 1, 1};
  const std::map<std::string, Vector> loadable{{"fmm_eye3_str", eye},
                                               {"fmm_overflow_index_gt_int8", {1}},
                                               {"fmm_overflow_value_gt_int32", {8589934592}},
                                               {"fmm_permissive_banner_leading_spaces_eye3", eye},
                                               {"fmm_permissive_banner_one_percent_eye3", eye},
                                               {"fmm_permissive_lines_indented", {1}},
                                               {"fmm_windows_newlines", eye}};
  for (const fs::path& path : files_of("mtx-forms/edge")) {
    if (loadable.contains(path.stem())) {
      EXPECT_EQ(to_reference(io::load_csr<Complex>(path)).data, loadable.at(path.stem())) << path;
    } else {
      EXPECT_ERROR(io::FormatError, ", line ", io::load_csr<Complex>(path)) << path;
    }
  }
}

}  // namespace
