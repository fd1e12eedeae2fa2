find_package(PkgConfig REQUIRED)
pkg_check_modules(LAPACKE REQUIRED IMPORTED_TARGET lapacke)
pkg_check_modules(SUPERLU REQUIRED IMPORTED_TARGET superlu)
# SuiteSparse has no package files before its version 7.
find_path(CUSK_SUITESPARSE_HEADERS amd.h PATH_SUFFIXES suitesparse REQUIRED)
find_library(CUSK_AMD amd REQUIRED)
find_library(CUSK_COLAMD colamd REQUIRED)

cusk_module(linalg "Solvers, factorizations and eigenvalues" UNITE_BY_FOLDER
  SOURCES
    src/base/halo/halo.cpp
    src/base/halo/node_halo.cpp
    src/base/halo/parts.cpp
    src/base/halo/shipping.cpp
    src/base/space.cpp
    src/base/validation.cpp
    src/direct/augmented.cpp
    src/direct/fill.cpp
    src/direct/gpu_lu.cpp
    src/direct/host_lu.cpp
    src/direct/inverse.cpp
    src/direct/least_squares.cpp
    src/direct/lu.cpp
    src/direct/ordering.cpp
    src/direct/preconditioner.cpp
    src/direct/singular.cpp
    src/direct/superlu.cpp
    src/direct/superlu_memory.cpp
    src/eigen/balance.cpp
    src/eigen/blocks.cpp
    src/eigen/eigs.cpp
    src/eigen/error_estimate.cpp
    src/eigen/expm_multiply.cpp
    src/eigen/filter.cpp
    src/eigen/graded.cpp
    src/eigen/krylov_schur.cpp
    src/eigen/lobpcg.cpp
    src/eigen/onenormest.cpp
    src/eigen/pairs.cpp
    src/eigen/penalty_rows.cpp
    src/eigen/pencil.cpp
    src/eigen/policy.cpp
    src/eigen/polish.cpp
    src/eigen/rayleigh_ritz.cpp
    src/eigen/report.cpp
    src/eigen/rounding.cpp
    src/eigen/schur.cpp
    src/eigen/search.cpp
    src/eigen/shift.cpp
    src/eigen/shifted_inverse.cpp
    src/eigen/svds.cpp
    src/eigen/transformation.cpp
    src/factor/conditioning.cpp
    src/factor/lapack.cpp
    src/factor/least_squares.cpp
    src/factor/lu.cpp
    src/factor/norms.cpp
    src/factor/powers.cpp
    src/factor/refinement.cpp
    src/factor/spectra.cpp
    src/factor/stack.cpp
    src/factor/triangular.cpp
    src/factor/tridiagonal.cpp
    src/factor/vendor.cpp
    src/krylov/condition.cpp
    src/krylov/hessenberg.cpp
    src/krylov/methods.cpp
    src/multigrid/coarsening/smoothed_aggregation.cpp
    src/multigrid/cycle.cpp
    src/multigrid/galerkin.cpp
    src/multigrid/gathered.cpp
    src/multigrid/hierarchy.cpp
    src/multigrid/levels.cpp
    src/multigrid/multigrid.cpp
    src/multigrid/recipe.cpp
    src/multigrid/recovery.cpp
    src/multigrid/smoother/harmonic_ritz.cpp
    src/multigrid/source/source.cpp
    src/multigrid/storage/whole_slices.cpp
    src/operator/composite.cpp
    src/operator/distributed_operator.cpp
    src/operator/fast_operator.cpp
    src/operator/linear_operator.cpp
    src/operator/matrix_info.cpp
    src/operator/sparse_operator.cpp
    src/precond/composed.cpp
    src/precond/field_split.cpp
    src/precond/identity.cpp
    src/precond/jacobi.cpp
    src/precond/node.cpp
    src/solver/agreement.cpp
    src/solver/attempt.cpp
    src/solver/best_iterate.cpp
    src/solver/catalogue.cpp
    src/solver/choice.cpp
    src/solver/convergence.cpp
    src/solver/correction.cpp
    src/solver/diagnosis.cpp
    src/solver/driver.cpp
    src/solver/dump.cpp
    src/solver/error_check.cpp
    src/solver/error_estimate.cpp
    src/solver/fallback_chain.cpp
    src/solver/hints.cpp
    src/solver/least_squares.cpp
    src/solver/method.cpp
    src/solver/monitor.cpp
    src/solver/named_options.cpp
    src/solver/nested.cpp
    src/solver/options.cpp
    src/solver/rank.cpp
    src/solver/report.cpp
    src/solver/scales.cpp
    src/solver/setup.cpp
    src/solver/solver.cpp
    src/solver/users_preconditioner.cpp
  KERNELS
    src/base/halo/border.cpp
    src/base/halo/numbering.cpp
    src/base/projection.cpp
    src/base/vector_kernels.cpp
    src/direct/balance.cpp
    src/direct/refine.cpp
    src/eigen/filter_kernels.cpp
    src/eigen/gram_schmidt.cpp
    src/factor/batched.cpp
    src/factor/parts.cpp
    src/factor/probe_kernels.cpp
    src/factor/sweep_inverse.cpp
    src/factor/tiny_systems.cpp
    src/factor/tridiagonal_kernel.cpp
    src/krylov/bicgstab.cpp
    src/krylov/cg.cpp
    src/krylov/cg_in_cycle.cpp
    src/krylov/cg_single_reduction.cpp
    src/krylov/gmres.cpp
    src/krylov/idr.cpp
    src/krylov/krylov.cpp
    src/krylov/lsmr.cpp
    src/krylov/lsqr.cpp
    src/krylov/minres.cpp
    src/krylov/product.cpp
    src/multigrid/block_matrix.cpp
    src/multigrid/coarse_rows.cpp
    src/multigrid/coarsening/aggregation.cpp
    src/multigrid/coarsening/blocks.cpp
    src/multigrid/coarsening/corners.cpp
    src/multigrid/coarsening/cut_links.cpp
    src/multigrid/coarsening/least_energy.cpp
    src/multigrid/coarsening/lower_degree.cpp
    src/multigrid/coarsening/near_null.cpp
    src/multigrid/coarsening/prolongator.cpp
    src/multigrid/coarsening/smooth_support.cpp
    src/multigrid/coarsening/strength.cpp
    src/multigrid/input_scale.cpp
    src/multigrid/rigid_body_modes.cpp
    src/multigrid/smoother/polynomial.cpp
    src/multigrid/smoother/weights.cpp
    src/multigrid/source/coordinate_search.cpp
    src/multigrid/source/node_layout.cpp
    src/multigrid/source/nodes.cpp
    src/multigrid/source/rescaling.cpp
    src/multigrid/source/species.cpp
    src/multigrid/source/symmetrizer.cpp
    src/multigrid/source/vector_map.cpp
    src/multigrid/source/waves.cpp
    src/multigrid/storage/off_diagonal.cpp
    src/multigrid/storage/packed_rows.cpp
    src/multigrid/storage/passes.cpp
    src/multigrid/storage/transposed.cpp
    src/operator/adjoint.cpp
    src/operator/adjoint_slices.cpp
    src/operator/complex_parts.cpp
    src/operator/corrections.cpp
    src/operator/dense_operator.cpp
    src/operator/diagonal.cpp
    src/operator/fingerprint.cpp
    src/operator/fixed_rows.cpp
    src/operator/matrix_plans.cpp
    src/operator/row_survey.cpp
    src/operator/transposed_values.cpp
    src/operator/unpack.cpp
    src/precond/auxiliary_spaces.cpp
    src/precond/block_jacobi.cpp
    src/precond/chebyshev.cpp
    src/precond/coupled/cells.cpp
    src/precond/coupled/curl_curl.cpp
    src/precond/coupled/fields.cpp
    src/precond/coupled/saddle_point.cpp
    src/precond/cpr.cpp
    src/precond/elimination_order.cpp
    src/precond/fsai.cpp
    src/precond/schur.cpp
    src/precond/triangular_factors.cpp
    src/solver/accuracy/columns.cpp
    src/solver/accuracy/materials.cpp
    src/solver/accuracy/subsystems.cpp
    src/solver/accuracy/vectors.cpp
    src/solver/accuracy/connectivity.cpp
    src/solver/hint_values.cpp
  CUDA
    src/factor/cusolver.cpp)
target_link_libraries(cusk_linalg PRIVATE PkgConfig::LAPACKE PkgConfig::SUPERLU ${CUSK_AMD}
                                          ${CUSK_COLAMD})
set_property(SOURCE ${CMAKE_CURRENT_BINARY_DIR}/unity/cusk_linalg_eigen.cpp
                    ${CMAKE_CURRENT_BINARY_DIR}/unity/cusk_linalg_factor.cpp
             PROPERTY COMPILE_OPTIONS ${cusk_light_optimization})
target_include_directories(cusk_linalg SYSTEM PRIVATE ${CUSK_SUITESPARSE_HEADERS})
if(CUSK_WITH_CUDA)
  target_link_libraries(cusk_linalg PRIVATE CUDA::cusolver CUDA::cublas)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Cudss.cmake)
target_compile_definitions(cusk_linalg PRIVATE CUSK_WITH_CUDSS=$<BOOL:${CUSK_WITH_CUDSS}>)
if(CUSK_WITH_CUDSS)
  target_sources(cusk_linalg PRIVATE src/direct/cudss.cpp)
  set_property(SOURCE src/direct/cudss.cpp APPEND PROPERTY COMPILE_OPTIONS
               -isystem ${CUSK_CUDSS_HEADERS})
  target_link_libraries(cusk_linalg PRIVATE ${CUSK_CUDSS_LIBRARY})
  # CMake itself passes over a folder that lies within the project.
  cmake_path(GET CUSK_CUDSS_LIBRARY PARENT_PATH folder)
  set_property(TARGET cusk_linalg APPEND PROPERTY INSTALL_RPATH ${folder})
endif()
