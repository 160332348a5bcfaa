/* A logitlab solver in plain C: proximal gradient descent with spectral step lengths.
 *
 * A step is w <- prox(w - t g), where g is the gradient of the smooth part and prox takes the L1
 * term. With s the last move and y the change that it made in g, the first length tried is
 * t = s.s / s.y (Barzilai and Borwein, 1988). It is halved until F falls by enough.
 *
 *     cc -O2 -shared -fPIC -Iinclude examples/c/spectral.c -lm -o target/libspectral.so
 *     cargo xtask check-solver target/libspectral.so
 *     cargo xtask bench examples/c/race.yaml
 */

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "logitlab.h"

typedef struct {
    double *point, *gradient;
    double value; /* The smooth part. */
} Iterate;

typedef struct {
    const LogitlabProblem *problem;
    size_t n_parameters;
    double decrease; /* A step must lower F by decrease * s.s / t. */
    double length;   /* The next t to try. */
    Iterate current, trial;
    double storage[];
} Spectral;

enum { MOST_HALVINGS = 100 };

static void evaluate(const LogitlabProblem *problem, Iterate *iterate) {
    iterate->value = problem->evaluate(problem, iterate->point, NULL, 0, iterate->gradient);
}

static double objective(const LogitlabProblem *problem, const Iterate *iterate) {
    double norm = 0;
    for (size_t j = 0; problem->l1 > 0 && j < problem->n_weights; j++)
        norm += fabs(iterate->point[j]) * (problem->units ? problem->units[j] : 1);
    return iterate->value + problem->l1 * norm;
}

static uint32_t create(const LogitlabSetup *setup, void **out) {
    const LogitlabProblem *problem = setup->problem;
    size_t n = problem->n_weights + problem->n_intercepts;
    Spectral *solver = malloc(sizeof *solver + 4 * n * sizeof(double));
    if (!solver) {
        problem->explain(problem, "its four vectors do not fit in memory");
        return LOGITLAB_DECLINED;
    }
    solver->problem = problem;
    solver->n_parameters = n;
    solver->decrease = setup->parameters[0].real;
    solver->length = 1;
    solver->current = (Iterate){solver->storage, solver->storage + n, 0};
    solver->trial = (Iterate){solver->storage + 2 * n, solver->storage + 3 * n, 0};
    memcpy(solver->current.point, setup->start, n * sizeof(double));
    evaluate(problem, &solver->current);
    *out = solver;
    return LOGITLAB_OK;
}

static uint32_t step(void *state) {
    Spectral *solver = state;
    const LogitlabProblem *problem = solver->problem;
    Iterate current = solver->current, trial = solver->trial;
    double before = objective(problem, &current), length = solver->length;
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++, length /= 2) {
        for (size_t j = 0; j < solver->n_parameters; j++)
            trial.point[j] = current.point[j] - length * current.gradient[j];
        problem->shrink(problem, length, trial.point);
        evaluate(problem, &trial);
        double ss = 0, sy = 0;
        for (size_t j = 0; j < solver->n_parameters; j++) {
            double s = trial.point[j] - current.point[j];
            ss += s * s;
            sy += s * (trial.gradient[j] - current.gradient[j]);
        }
        if (ss == 0) break;
        if (before - objective(problem, &trial) >= solver->decrease * ss / length) {
            solver->current = trial;
            solver->trial = current;
            solver->length = sy > 0 ? ss / sy : 2 * length;
            return LOGITLAB_OK;
        }
    }
    return LOGITLAB_STALLED;
}

static const double *point(void *state) { return ((Spectral *)state)->current.point; }

/* Optional: the gradient saves the stopping test a pass. */
static uint32_t evidence(void *state, LogitlabEvidence *out) {
    const Iterate *current = &((Spectral *)state)->current;
    out->kind = LOGITLAB_EVIDENCE_GRADIENT;
    out->value = current->value;
    out->gradient = current->gradient;
    return LOGITLAB_OK;
}

/* Optional: extra figures for the trace. */
static uint32_t figures(void *state) {
    const Spectral *solver = state;
    solver->problem->add_figure(solver->problem, "next_length", solver->length);
    return LOGITLAB_OK;
}

static const LogitlabParameter parameters[] = {{
    .name = "decrease",
    .help = "The share of the predicted decrease that a step must give",
    .kind = LOGITLAB_KIND_REAL,
    .default_value = {.kind = LOGITLAB_KIND_REAL, .real = 1e-4},
    .low = 0,
    .high = 0.5,
}};

static const LogitlabMethod method = {
    .name = "spectral",
    .summary = "Proximal gradient descent with Barzilai-Borwein step lengths, in C",
    .guarantee = LOGITLAB_GUARANTEE_EXACT,
    .is_monotone = true,
    .parameters = parameters,
    .n_parameters = sizeof parameters / sizeof *parameters,
};

static const LogitlabPlugin plugin = {
    .abi_version = LOGITLAB_ABI_VERSION,
    .size = sizeof(LogitlabPlugin),
    .methods = &method,
    .n_methods = 1,
    .create = create,
    .step = step,
    .point = point,
    .destroy = free,
    .evidence = evidence,
    .figures = figures,
};

const LogitlabPlugin *logitlab_plugin(void) { return &plugin; }
