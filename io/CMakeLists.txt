find_package(BZip2 REQUIRED)
find_package(HDF5 1.10.5 REQUIRED COMPONENTS C)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(CODECS REQUIRED IMPORTED_TARGET libdeflate liblzf libzip)

cusk_module(io "HDF5, NumPy, Matrix Market and text files"
  SOURCES
    src/files/descriptor.cpp
    src/files/journal.cpp
    src/files/journaled_file.cpp
    src/files/lease.cpp
    src/files/messages.cpp
    src/files/output_file.cpp
    src/files/overlay.cpp
    src/files/progress.cpp
    src/files/spool.cpp
    src/files/turn.cpp
    src/formats/bundle.cpp
    src/formats/detect.cpp
    src/formats/load_save.cpp
    src/formats/size_limit.cpp
    src/formats/source.cpp
    src/formats/sparse_parts.cpp
    src/hdf5/allowed_files.cpp
    src/hdf5/attribute_copy.cpp
    src/hdf5/attributes.cpp
    src/hdf5/container.cpp
    src/hdf5/dataset.cpp
    src/hdf5/dataset_create.cpp
    src/hdf5/dataset_transfer.cpp
    src/hdf5/driver.cpp
    src/hdf5/file_read.cpp
    src/hdf5/file_write.cpp
    src/hdf5/filters.cpp
    src/hdf5/global_heap.cpp
    src/hdf5/hdf5_source.cpp
    src/hdf5/in_turn.cpp
    src/hdf5/library.cpp
    src/hdf5/object_header.cpp
    src/hdf5/open_file.cpp
    src/hdf5/outside_storage.cpp
    src/hdf5/packing.cpp
    src/hdf5/raw_file.cpp
    src/hdf5/repack.cpp
    src/hdf5/save.cpp
    src/hdf5/sparse_group.cpp
    src/hdf5/types.cpp
    src/hdf5/whole_storage.cpp
    src/hdf5/write_job.cpp
    src/hdf5/write_queue.cpp
    src/matrix_market/any_type.cpp
    src/matrix_market/batch.cpp
    src/matrix_market/header.cpp
    src/matrix_market/read.cpp
    src/matrix_market/reader.cpp
    src/matrix_market/write.cpp
    src/numpy/archive.cpp
    src/numpy/npy.cpp
    src/numpy/npy_header.cpp
    src/numpy/npz_read.cpp
    src/numpy/npz_write.cpp
    src/text/cells.cpp
    src/text/compression.cpp
    src/text/scanner.cpp
    src/text/table_layout.cpp
    src/text/table_lines.cpp
    src/text/table_read.cpp
    src/text/table_rows.cpp
    src/text/table_survey.cpp
    src/text/table_write.cpp
    src/text/text_file.cpp
    src/transfer/contiguous.cpp
    src/transfer/conversion.cpp
    src/transfer/hyperslab.cpp
    src/transfer/tiles.cpp
    src/transfer/workers.cpp)
target_link_libraries(cusk_io PRIVATE BZip2::BZip2 HDF5::HDF5 OpenMP::OpenMP_CXX PkgConfig::CODECS
                                      ZLIB::ZLIB)
# HDF5 2 gives that name another signature.
target_compile_definitions(cusk_io PRIVATE H5Dread_chunk_vers=1)
