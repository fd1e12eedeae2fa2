#include "solver.hpp"

using namespace cusk::detail::c;

namespace {

Handles<cusk_solver, Solver>& solvers() {
  static auto* const instance = new Handles<cusk_solver, Solver>("solver");
  return *instance;
}

template <class Work>
cusk_status with_solver(const char* function, cusk_solver handle, const Work& work) {
  return guarded(function, [&] {
    const auto solver = solvers().at(handle);
    // A flag guards the solver because a callback may come back here on the same thread, where
    // try_lock on a mutex is undefined.
    if (solver->is_in_use.exchange(true)) {
      throw StatusError(CUSK_ERROR_HANDLE,
                        "the solver is in use by another thread, or by the solve that called this");
    }
    const auto release = [](Solver* own) { own->is_in_use = false; };
    const std::unique_ptr<Solver, decltype(release)> use(solver.get());
    work(*solver);
  });
}

Lent lend_to(const Solver& solver, std::string_view name, const cusk_array& array) {
  return lend(name, array, solver.matrix().device());
}

}  // namespace

cusk_status cusk_solver_create(cusk_solver* solver, cusk_matrix matrix) {
  return guarded(__func__, [&] {
    *not_null(solver, "solver") = nullptr;
    *solver = solvers().add(std::make_shared<Solver>(matrices().at(matrix)));
  });
}

cusk_status cusk_solver_set_option(cusk_solver solver, const char* name, const char* value) {
  return with_solver(__func__, solver, [&](Solver& own) {
    own.set_option(not_null(name, "name"), not_null(value, "value"));
  });
}

cusk_status cusk_solver_set_number(cusk_solver solver, const char* name, double value) {
  return with_solver(__func__, solver, [&](Solver& own) {
    own.set_option(not_null(name, "name"), fmt::format("{}", value));
  });
}

cusk_status cusk_solver_set_null_space(cusk_solver solver, cusk_array vectors, int count) {
  return with_solver(__func__, solver, [&](Solver& own) {
    own.set_null_space(lend_to(own, "vectors", vectors), count);
  });
}

cusk_status cusk_solver_set_near_null_space(cusk_solver solver, cusk_array vectors, int count) {
  return with_solver(__func__, solver, [&](Solver& own) {
    own.set_near_null_space(lend_to(own, "vectors", vectors), count);
  });
}

cusk_status cusk_solver_set_coordinates(cusk_solver solver, cusk_array coordinates,
                                        int dimensions) {
  return with_solver(__func__, solver, [&](Solver& own) {
    own.matrix().space().together(
        [&] { own.set_coordinates(lend_to(own, "coordinates", coordinates), dimensions); });
  });
}

cusk_status cusk_solver_set_hint(cusk_solver solver, const char* name, cusk_array values,
                                 int columns, int base) {
  return with_solver(__func__, solver, [&](Solver& own) {
    own.set_hint(not_null(name, "name"), lend_to(own, "values", values), columns, base);
  });
}

cusk_status cusk_solver_set_matrix_hint(cusk_solver solver, const char* name, cusk_matrix matrix) {
  return with_solver(__func__, solver, [&](Solver& own) {
    own.set_matrix_hint(not_null(name, "name"),
                        matrix != nullptr ? matrices().at(matrix) : nullptr);
  });
}

cusk_status cusk_solver_set_matrix(cusk_solver solver, cusk_matrix matrix) {
  return with_solver(__func__, solver, [&](Solver& own) { own.set_matrix(matrices().at(matrix)); });
}

cusk_status cusk_solver_set_preconditioner(cusk_solver solver, cusk_matrix inverse) {
  return with_solver(__func__, solver, [&](Solver& own) {
    own.set_preconditioner(inverse != nullptr ? matrices().at(inverse) : nullptr);
  });
}

cusk_status cusk_solver_set_callback(cusk_solver solver, cusk_callback callback, void* context) {
  return with_solver(__func__, solver, [&](Solver& own) { own.set_callback(callback, context); });
}

cusk_status cusk_solver_keep_preconditioner(cusk_solver solver, int keep) {
  return with_solver(__func__, solver, [&](Solver& own) { own.keep_preconditioner(keep != 0); });
}

cusk_status cusk_solver_set_up(cusk_solver solver) {
  return with_solver(__func__, solver,
                     [](Solver& own) { own.matrix().space().together([&] { own.set_up(); }); });
}

cusk_status cusk_solver_solve(cusk_solver solver, cusk_array b, cusk_array x) {
  return with_solver(__func__, solver, [&](Solver& own) { own.solve(b, x); });
}

cusk_status cusk_solver_get_report(cusk_solver solver, const cusk_report** report) {
  if (report != nullptr) *report = nullptr;
  return with_solver(__func__, solver,
                     [&](Solver& own) { *not_null(report, "report") = &own.report(); });
}

cusk_status cusk_solver_destroy(cusk_solver solver) {
  return guarded(__func__, [&] { solvers().remove(solver); });
}
