/* Reports what C sees of the rows, the columns and the curvature. The macros spoil its table. */

#include <stdlib.h>
#include <string.h>

#include "logitlab.h"

#ifndef VERSION
#define VERSION LOGITLAB_ABI_VERSION
#endif
#ifndef SIZE
#define SIZE sizeof(LogitlabPlugin)
#endif
#ifndef TABLE
#define TABLE &plugin
#endif
#ifndef STEP
#define STEP step
#endif
#ifndef N_METHODS
#define N_METHODS 1
#endif
#ifndef NAME
#define NAME "views"
#endif
#ifndef KIND
#define KIND LOGITLAB_KIND_CHOICE
#endif

enum { ROOM = 32 }; /* More than the parameters of any problem in the tests. */

typedef struct {
    const LogitlabProblem *problem;
    char fault[ROOM];
    double point[ROOM], by_rows[ROOM], by_columns[ROOM], diagonal[ROOM];
} Views;

static size_t n_parameters(const LogitlabProblem *p) { return p->n_weights + p->n_intercepts; }

static size_t row_start(const LogitlabMatrix *m, size_t row) {
    return m->starts ? m->starts[row] : row * m->n_columns;
}

static size_t column_at(const LogitlabMatrix *m, size_t at) {
    return m->starts ? m->columns[at] : at % m->n_columns;
}

static double value_at(const LogitlabMatrix *m, size_t at) { return m->values ? m->values[at] : 1; }

static void sum_column(const void *context, size_t column) {
    Views *views = (Views *)context;
    const LogitlabMatrix *m = views->problem->columns(views->problem);
    for (size_t at = row_start(m, column); at < row_start(m, column + 1); at++)
        views->by_columns[column] += column_at(m, at) * value_at(m, at);
}

static uint32_t create(const LogitlabSetup *setup, void **out) {
    const LogitlabProblem *p = setup->problem;
    if (!p->data && !p->columns(p)) {
        p->explain(p, "it needs the rows");
        return LOGITLAB_DECLINED;
    }
    Views *views = *out = calloc(1, sizeof *views);
    views->problem = p;
    strcpy(views->fault, setup->parameters[0].text);
    memcpy(views->point, setup->start, n_parameters(p) * sizeof(double));
    return LOGITLAB_OK;
}

static uint32_t step(void *solver) {
    Views *views = solver;
    const LogitlabProblem *p = views->problem;
#ifdef UNDEFINED_SYMBOL
    extern void no_such_function(void);
    no_such_function();
#endif
    if (!strcmp(views->fault, "event")) p->evaluate(p, views->point, &(uint32_t){1000}, 1, NULL);
    if (!strcmp(views->fault, "null")) p->evaluate(p, NULL, NULL, 0, NULL);
    if (!strcmp(views->fault, "status")) return 9;
    if (!strcmp(views->fault, "failed")) {
        p->explain(p, "it broke");
        return LOGITLAB_FAILED;
    }
    const LogitlabMatrix *m = &p->data->features;
    for (size_t row = 0; row < m->n_rows; row++)
        for (size_t at = row_start(m, row); at < row_start(m, row + 1); at++)
            views->by_rows[column_at(m, at)] += row * value_at(m, at);
    p->add_evaluation(p);
    p->run(m->n_columns, sum_column, views);
    p->add_passes(p, 1);
    LogitlabCurvature *curvature;
    p->expand(p, views->point, views->diagonal, &curvature);
    p->diagonal(curvature, views->diagonal);
    p->release(curvature);
    return LOGITLAB_STALLED;
}

static const double *point(void *solver) { return ((Views *)solver)->point; }

static uint32_t figures(void *solver) {
    Views *views = solver;
    const LogitlabProblem *p = views->problem;
    for (size_t column = 0; column < p->data->features.n_columns; column++) {
        p->add_figure(p, "by_rows", views->by_rows[column]);
        p->add_figure(p, "by_columns", views->by_columns[column]);
    }
    for (size_t at = 0; at < n_parameters(p); at++) p->add_figure(p, "diagonal", views->diagonal[at]);
    p->add_figure(p, "n_threads", p->n_threads());
    return LOGITLAB_OK;
}

static const char *const faults[] = {"none", "event", "null", "status", "failed"};

static const LogitlabParameter fault = {
    .name = "fault",
    .kind = KIND,
    .default_value = {.kind = LOGITLAB_KIND_CHOICE, .text = "none"},
    .choices = faults,
    .n_choices = sizeof faults / sizeof *faults,
};

static const LogitlabMethod methods[] = {
    {.name = NAME, .parameters = &fault, .n_parameters = 1},
    {.name = NAME},
};

static const LogitlabPlugin plugin = {
    VERSION, SIZE, methods, N_METHODS, create, STEP, point, free, NULL, figures, NULL,
};

const LogitlabPlugin *logitlab_plugin(void) { return TABLE; }
