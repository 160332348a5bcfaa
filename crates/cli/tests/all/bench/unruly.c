/* Gradient descent with a constant step, which misbehaves at its third step as `fault` says.
 * Each process that it is or starts appends its id to the file `pids`. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "logitlab.h"

#ifndef VERSION
#define VERSION LOGITLAB_ABI_VERSION
#endif

enum { NONE, SEGFAULT, FAIL, EXIT, HANG, EAT, PRINT, NOT_A_NUMBER, ORPHAN, DECLINE, STALL, SLOW_START, CREEP, DIP, N_FAULTS };
static const char *const FAULTS[] = {"none", "segfault", "fail", "exit", "hang", "eat", "print", "nan",
                                     "orphan", "decline", "stall", "slow-start", "creep", "dip"};

typedef struct {
  const LogitlabProblem *problem;
  int fault;
  size_t n;
  long steps, length;
  double rate, *point, *gradient, *goal;
} Solver;

static void note_process(void) {
  FILE *file = fopen("pids", "a");
  fprintf(file, "%d\n", getpid());
  fclose(file);
}

static void leave_a_child(void) {
  int done[2];
  char byte;
  if (pipe(done) == 0 && fork() == 0) {
    note_process();
    close(done[1]);
    sleep(60);
    _exit(0);
  }
  close(done[1]);
  if (read(done[0], &byte, 1) < 0) abort();
}

static void descend(Solver *s, double *point) {
  s->problem->evaluate(s->problem, point, NULL, 0, s->gradient);
  for (size_t i = 0; i < s->n; i++) point[i] -= s->rate * s->gradient[i];
}

static uint32_t create(const LogitlabSetup *setup, void **out) {
  int fault = 0;
  while (strcmp(FAULTS[fault], setup->parameters[0].text)) fault++;
  note_process();
  if (fault == DECLINE) {
    setup->problem->explain(setup->problem, "not today");
    return LOGITLAB_DECLINED;
  }
  size_t n = setup->problem->n_weights + setup->problem->n_intercepts;
  double *arrays = calloc(3 * n, sizeof(double));
  Solver *s = *out = malloc(sizeof(Solver));
  *s = (Solver){setup->problem, fault, n, 0, setup->parameters[2].integer, setup->parameters[1].real,
                arrays, arrays + n, arrays + 2 * n};
  if (fault == SLOW_START) usleep(50000);
  for (int i = 0; fault >= CREEP && i < 100; i++) descend(s, s->goal);
  return LOGITLAB_OK;
}

static uint32_t step(void *solver) {
  Solver *s = solver;
  s->steps++;
  if (s->fault >= CREEP) { /* `length` steps along a line to the optimum, none of which reads a row */
    int dips = s->fault == DIP && s->steps == s->length / 2;
    for (size_t i = 0; i < s->n; i++) s->point[i] = s->goal[i] * (dips ? 1 : (double)s->steps / s->length);
    return LOGITLAB_OK;
  }
  descend(s, s->point);
  switch (s->steps == 3 ? s->fault : NONE) {
    case ORPHAN: leave_a_child(); /* fall through */
    case SEGFAULT: *(volatile int *)NULL = 1; break;
    case FAIL: s->problem->explain(s->problem, "lost my way"); return LOGITLAB_FAILED;
    case EXIT: puts("goodbye"); exit(0);
    case HANG: leave_a_child(); sleep(60); break;
    case EAT: /* 400 MB at most, whatever the harness does */
      for (int i = 0; i < 400; i++) {
        char *volatile block = malloc(1000000);
        memset(block, 1, 1000000);
      }
      sleep(60);
      break;
    case PRINT: for (int i = 0; i < 20000; i++) puts("@logitlab {\"Ended\": chatter"); break;
    case NOT_A_NUMBER: s->point[1] = NAN; break;
    case STALL: return LOGITLAB_STALLED;
  }
  return LOGITLAB_OK;
}

static const double *point(void *solver) { return ((Solver *)solver)->point; }

static void destroy(void *solver) {
  free(((Solver *)solver)->point);
  free(solver);
}

static const LogitlabParameter PARAMETERS[] = {
    {"fault", "", LOGITLAB_KIND_CHOICE, {LOGITLAB_KIND_CHOICE, .text = "none"}, .choices = FAULTS, .n_choices = N_FAULTS},
    {"rate", "", LOGITLAB_KIND_REAL, {LOGITLAB_KIND_REAL, .real = 1}, .high = INFINITY},
    {"length", "", LOGITLAB_KIND_INTEGER, {LOGITLAB_KIND_INTEGER, .integer = 1}, .least = 1},
};
static const LogitlabMethod METHOD = {"unruly", "A test", LOGITLAB_GUARANTEE_EXACT, false, false, PARAMETERS, 3};
static const LogitlabPlugin PLUGIN = {VERSION, sizeof PLUGIN, &METHOD, 1, create, step, point, destroy, NULL, NULL};

const LogitlabPlugin *logitlab_plugin(void) {
#ifdef CRASH_ON_LOAD
  abort();
#endif
  return &PLUGIN;
}
