/* Logs each frame's time and entity counts, as a capture that framecost reads. C99 or C++.
 *
 * In one source file, define FRAMECOST_IMPLEMENTATION and include this before any other header.
 *
 *     const char *kinds[] = {"enemies", "lights", NULL}, *timers[] = {"ai", NULL};
 *     framecost recorder = FRAMECOST_INIT;
 *     recorder.kinds = kinds;
 *     recorder.timers = timers;
 *     if (!framecost_start(&recorder, "capture.csv")) puts(recorder.error);
 *     while (playing) {
 *         framecost_begin(&recorder, 0);
 *         run_ai();
 *         framecost_end(&recorder, 0);
 *         int counts[] = {enemy_count, light_count};
 *         framecost_frame(&recorder, counts);
 *     }
 *     if (!framecost_stop(&recorder)) puts(recorder.error);
 *
 * Make all calls on one thread. Text and paths are UTF-8, and lists of names end with NULL.
 * While nothing is recorded, the calls do nothing.
 */
#if defined(FRAMECOST_IMPLEMENTATION) && defined(__linux__) && !defined(_DEFAULT_SOURCE)
#define _DEFAULT_SOURCE /* -std=c99 would hide the POSIX clocks. */
#endif

#ifndef FRAMECOST_H
#define FRAMECOST_H
#ifdef __cplusplus
extern "C" {
#endif

/* Start from FRAMECOST_INIT, and set what you need. The lists are read only by framecost_start. */
typedef struct framecost {
    const char *const *kinds;
    const char *const *timers;   /* Each gets a column, NAME_ms. */
    const char *const *metadata; /* Keys and values in turn, as in {"build", "1.4.2", NULL}. */
    const char *schedule;        /* A file from `framecost plan`, which needs set_count. */
    /* Called by framecost_frame as a visit begins, for each kind that the schedule sets. */
    void (*set_count)(void *user, int kind, int count);
    void *user;
    /* Set it while the game is paused. A frame that begins or ends so gets no row, and a schedule
     * waits. */
    int paused;
    char error[512]; /* Why a call returned 0. Empty if nothing went wrong. */
    int has_failed;  /* This and `state` are the recorder's own. */
    struct framecost_state *state;
} framecost;

/* A zeroed recorder, which neither language warns of. */
#ifdef __cplusplus
#define FRAMECOST_INIT {}
#else
#define FRAMECOST_INIT {0}
#endif

/* Logs to a new file; an existing one is never replaced. Returns 1, or 0 with `error` set. */
int framecost_start(framecost *recorder, const char *path);
/* Call at the end of every frame, with a count for each kind. The first call only starts the clock.
 * Returns 1 while it records, and 0 once the schedule is over or the recording has failed. */
int framecost_frame(framecost *recorder, const int *counts);
/* Put these round a system's work. `timer` is its place in `timers`. Nested pairs count once. */
void framecost_begin(framecost *recorder, int timer);
void framecost_end(framecost *recorder, int timer);
/* Adds to a timer what was measured elsewhere, as on the GPU. NaN leaves the frame's cell empty. */
void framecost_add(framecost *recorder, int timer, double ms);
/* Marks the running frame, or the next one that is logged, as with "autosave". */
void framecost_event(framecost *recorder, const char *text);
/* Writes the last rows and frees the memory. Returns 1 if the whole recording had no error. */
int framecost_stop(framecost *recorder);
/* Writes the table that `fit --assets` takes, to a new file, with a row for each of the kinds.
 * `values` holds each kind's traits in turn, and `categories`, unless NULL, a text for each kind.
 * Returns 1, or 0 with `error` set. A recording goes on in either case. */
int framecost_write_catalogue(framecost *recorder, const char *path, const char *const *categories,
                              const char *const *traits, const double *values);

#ifdef __cplusplus
}
#endif
#endif

#if defined(FRAMECOST_IMPLEMENTATION) && !defined(FRAMECOST_IMPLEMENTED)
#define FRAMECOST_IMPLEMENTED
#ifdef _MSC_VER
#pragma warning(push)
#pragma warning(disable : 4996) /* MSVC deprecates much of the standard library. */
#endif
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

/* The platform: clocks and files. To port the recorder, add a branch here. */
#ifdef _WIN32
#include <io.h>
#include <windows.h>
#define FRAMECOST_PLATFORM "Windows"
/* Windows counts a thread's CPU time in steps of 15.6 ms, which say nothing about one frame. */
#define FRAMECOST_HAS_CPU_TIME 0

static long long fc_cpu_ns(void) { return 0; }

static long long fc_wall_ns(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return ticks.QuadPart / rate.QuadPart * 1000000000 +
           ticks.QuadPart % rate.QuadPart * 1000000000 / rate.QuadPart;
}

static FILE *fc_open(const char *path, int create) {
    wchar_t wide[4096];
    if (!MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, (int)(sizeof wide / sizeof *wide))) {
        errno = ENAMETOOLONG;
        return NULL;
    }
    if (!create) return _wfopen(wide, L"rb");
    int file = _wopen(wide, _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY, _S_IREAD | _S_IWRITE);
    return file < 0 ? NULL : _fdopen(file, "wb");
}
#else
#ifndef CLOCK_THREAD_CPUTIME_ID
#error "The POSIX clocks are hidden. Include framecost.h before any other header in this file."
#endif
#if defined(__APPLE__)
#define FRAMECOST_PLATFORM "Darwin"
#elif defined(__ANDROID__)
#define FRAMECOST_PLATFORM "Android"
#elif defined(__linux__)
#define FRAMECOST_PLATFORM "Linux"
#else
#define FRAMECOST_PLATFORM "Unix"
#endif
#define FRAMECOST_HAS_CPU_TIME 1

static long long fc_clock_ns(clockid_t id) {
    struct timespec now = {0, 0};
    clock_gettime(id, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static long long fc_cpu_ns(void) { return fc_clock_ns(CLOCK_THREAD_CPUTIME_ID); }
static long long fc_wall_ns(void) { return fc_clock_ns(CLOCK_MONOTONIC); }

static FILE *fc_open(const char *path, int create) {
    if (!create) return fopen(path, "rb");
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    return file < 0 ? NULL : fdopen(file, "wb");
}
#endif

/* A killed game loses at most this much of its capture. */
#define FRAMECOST_WRITE_EVERY_NS 500000000
#define FRAMECOST_STREAM_BYTES (1 << 18)
/* A longer time is a placeholder, and sums of such would overflow. */
#define FRAMECOST_LONGEST_NS 1e15

/* Bytes that grow. Once memory has run out, it stays `failed` and takes no more. */
typedef struct {
    char *data;
    size_t size, capacity;
    int failed;
} fc_buffer;

typedef struct {
    long long total_ns, began_ns;
    int depth, is_unknown;
} fc_timer;

struct framecost_state {
    FILE *file;
    /* Rows wait in the stream's buffer, which exit() flushes if the game never stops recording. */
    char stream[FRAMECOST_STREAM_BYTES];
    size_t waiting_bytes;
    fc_buffer rows, events;
    fc_timer *timers;
    int kind_count, timer_count, is_logged, was_paused;
    long long frame, stamp_ns, cpu_stamp_ns, written_ns, frames_left;
    /* The schedule, as rows of `width` ints: settle, frames and the counts. Its first row holds
     * the kind that each column sets. */
    fc_buffer schedule;
    int width, visit, visit_count;
};

/* Fails the recording, keeps its first error, and returns 0. */
static int fc_fail(framecost *recorder, const char *format, ...) {
    va_list values;
    va_start(values, format);
    if (!recorder->has_failed) vsnprintf(recorder->error, sizeof recorder->error, format, values);
    va_end(values);
    recorder->has_failed = 1;
    return 0;
}

/* Says why a call did nothing, and returns 0. The recording goes on. */
static int fc_refuse(framecost *recorder, const char *cause) {
    if (!recorder->has_failed) snprintf(recorder->error, sizeof recorder->error, "%s", cause);
    return 0;
}

static int fc_length(const char *const *names) {
    int length = 0;
    while (names && names[length]) length++;
    return length;
}

static int fc_lower(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

/* Whether `text` is `name` followed by `suffix`, in any letter case. */
static int fc_same(const char *text, const char *name, const char *suffix) {
    for (; *name; name++, text++)
        if (fc_lower(*name) != fc_lower(*text)) return 0;
    return *suffix ? fc_same(text, suffix, "") : !*text;
}

/* The place of the first of the names that, with the suffix, is this text; else -1. */
static int fc_find(const char *text, const char *const *names, const char *suffix) {
    for (int i = 0; names && names[i]; i++)
        if (fc_same(text, names[i], suffix)) return i;
    return -1;
}

static void fc_put_bytes(fc_buffer *to, const void *bytes, size_t size) {
    if (!to->failed && to->size + size >= to->capacity) {
        size_t capacity = 2 * (to->size + size + 1);
        char *grown = (char *)realloc(to->data, capacity);
        to->failed = !grown;
        if (!grown) return;
        to->data = grown;
        to->capacity = capacity;
    }
    if (to->failed) return;
    memcpy(to->data + to->size, bytes, size);
    to->size += size;
    to->data[to->size] = '\0';
}

static void fc_put(fc_buffer *to, const char *text) { fc_put_bytes(to, text, strlen(text)); }

static void fc_put_on_one_line(fc_buffer *to, const char *text) {
    for (; *text; text++) fc_put_bytes(to, (unsigned char)*text < ' ' ? " " : text, 1);
}

/* A cell of text and the comma after it. */
static void fc_put_cell(fc_buffer *to, const char *text, const char *suffix) {
    const char *quote = strpbrk(text, ",\"") ? "\"" : "";
    fc_put(to, quote);
    for (; *text; text++) {
        const char letter[] = {*text, '\0'};
        fc_put_on_one_line(to, *text == '"' ? "\"\"" : letter);
    }
    fc_put(to, suffix);
    fc_put(to, quote);
    fc_put(to, ",");
}

/* value / 10^decimals and a comma. printf is slower, and may write the locale's decimal comma. */
static void fc_put_number(fc_buffer *to, long long value, int decimals) {
    char text[24], *end = text + sizeof text, *first = end;
    long long rest = llabs(value);
    *--first = ',';
    for (int place = 0; rest || place <= decimals; place++, rest /= 10) {
        if (place && place == decimals) *--first = '.';
        *--first = (char)('0' + rest % 10);
    }
    if (value < 0) *--first = '-';
    fc_put_bytes(to, first, (size_t)(end - first));
}

static void fc_put_ms(fc_buffer *to, long long ns) { fc_put_number(to, (ns + 50) / 100, 4); }

/* Turns the last cell's comma into a line end. */
static void fc_end_row(fc_buffer *to) {
    if (!to->failed) to->data[to->size - 1] = '\n';
}

static FILE *fc_create(framecost *recorder, const char *path) {
    FILE *file = fc_open(path, 1);
    if (file) return file;
    if (errno == EEXIST)
        fc_fail(recorder, "%s exists. Move it away, or choose another name.", path);
    else
        fc_fail(recorder, "Cannot write %s: %s.", path, strerror(errno));
    return NULL;
}

static int fc_fail_to_write(framecost *recorder) {
    return fc_fail(recorder, "The file is cut short: %s.", strerror(errno));
}

/* Moves the text into the file. */
static int fc_write(framecost *recorder, FILE *file, fc_buffer *text) {
    size_t size = text->size;
    text->size = 0;
    if (text->failed) return fc_fail(recorder, "Out of memory, so the file is cut short.");
    return !size || fwrite(text->data, 1, size, file) == size || fc_fail_to_write(recorder);
}

static int fc_flush(framecost *recorder) {
    recorder->state->waiting_bytes = 0;
    return !fflush(recorder->state->file) || fc_fail_to_write(recorder);
}

/* The stream is flushed before its buffer fills, so that only whole rows reach the file. */
static int fc_write_rows(framecost *recorder) {
    struct framecost_state *state = recorder->state;
    if (state->waiting_bytes + state->rows.size >= sizeof state->stream) fc_flush(recorder);
    state->waiting_bytes += state->rows.size;
    return fc_write(recorder, state->file, &state->rows);
}

/* Reads a line, without its end. Returns 0 after the last. */
static int fc_read_line(FILE *file, fc_buffer *line) {
    int next;
    line->size = 0;
    fc_put(line, "");
    while ((next = fgetc(file)) != EOF && next != '\n') {
        const char letter = next ? (char)next : '?';
        if (letter != '\r') fc_put_bytes(line, &letter, 1);
    }
    return !line->failed && (next != EOF || line->size);
}

/* Cuts the first cell off a line, and unquotes and trims it. `*rest` is NULL after the last. */
static char *fc_take_cell(char **rest, char separator) {
    char *from = *rest + strspn(*rest, " \t"), *cell = from, *to = from;
    for (int quoted = 0; *from && (quoted || *from != separator); from++) {
        if (*from != '"')
            *to++ = *from;
        else if (quoted && from[1] == '"')
            *to++ = *from++;
        else
            quoted = !quoted;
    }
    *rest = *from ? from + 1 : NULL;
    while (to > cell && (to[-1] == ' ' || to[-1] == '\t')) to--;
    *to = '\0';
    return cell;
}

/* Each of these two adds a row to the schedule, and returns 0 if the line is not one. */
static int fc_parse_header(framecost *recorder, char *line, char separator) {
    struct framecost_state *state = recorder->state;
    for (; line; state->width++) {
        const char *name = fc_take_cell(&line, separator);
        int kind = fc_find(name, recorder->kinds, "");
        if (state->width < 2 && !fc_same(name, state->width ? "frames" : "settle", "")) return 0;
        if (state->width >= 2 && kind < 0)
            return fc_fail(recorder, "%s sets '%s', which is not among the recorder's kinds.",
                           recorder->schedule, name);
        fc_put_bytes(&state->schedule, &kind, sizeof kind);
    }
    return state->width >= 2;
}

static int fc_parse_visit(struct framecost_state *state, char *line, char separator) {
    int cells = 0;
    for (; line; cells++) {
        const char *cell = fc_take_cell(&line, separator);
        long long number = strtoll(cell, NULL, 10);
        if (!*cell || cell[strspn(cell, "0123456789")] || number > INT_MAX) return 0;
        int count = (int)number;
        fc_put_bytes(&state->schedule, &count, sizeof count);
    }
    state->visit_count++;
    return cells == state->width;
}

static int fc_read_schedule(framecost *recorder) {
    struct framecost_state *state = recorder->state;
    const char *path = recorder->schedule;
    if (!recorder->set_count) return fc_fail(recorder, "A schedule needs set_count.");
    FILE *file = fc_open(path, 0);
    if (!file) return fc_fail(recorder, "Cannot read the schedule %s: %s.", path, strerror(errno));
    fc_buffer line = {NULL, 0, 0, 0};
    char separator = ',';
    int ok = 1;
    for (int number = 1; ok && fc_read_line(file, &line); number++) {
        char *text = line.data + (strncmp(line.data, "\xEF\xBB\xBF", 3) ? 0 : 3);
        if (!text[strspn(text, " \t,;")]) continue;
        if (!state->width) {
            /* Spreadsheets in much of Europe save with semicolons. */
            separator = text[strcspn(text, ",;")] == ';' ? ';' : ',';
            ok = fc_parse_header(recorder, text, separator);
        } else if (!fc_parse_visit(state, text, separator)) {
            ok = fc_fail(recorder, "%s, line %d: should be %d whole numbers.", path, number,
                         state->width);
        }
    }
    if (line.failed || state->schedule.failed) ok = fc_fail(recorder, "Out of memory.");
    free(line.data);
    fclose(file);
    if (ok && state->visit_count) return 1;
    return fc_fail(recorder, "%s is not a schedule. Write one with 'framecost plan -o DIR'.", path);
}

static int fc_check_names(framecost *recorder) {
    static const char *const own[] = {"frame", "ms",     "thread_cpu_ms", "visit",
                                      "event", "settle", "frames",        NULL};
    for (int i = 0; i < recorder->state->kind_count; i++) {
        const char *kind = recorder->kinds[i];
        if (fc_find(kind, own, "") >= 0 || fc_find(kind, recorder->kinds, "") < i ||
            fc_find(kind, recorder->timers, "_ms") >= 0)
            return fc_fail(recorder, "'%s' is a column already. Name each kind once.", kind);
    }
    for (int i = 0; i < recorder->state->timer_count; i++)
        if (fc_find(recorder->timers[i], recorder->timers, "") < i ||
            fc_same(recorder->timers[i], "thread_cpu", ""))
            return fc_fail(recorder, "'%s' is a timer already.", recorder->timers[i]);
    if (fc_length(recorder->metadata) % 2)
        return fc_fail(recorder, "The metadata needs a value, not NULL, after each key.");
    return 1;
}

static void fc_put_fact(fc_buffer *to, const char *key, const char *value) {
    if (!value || !*value) return;
    fc_put(to, "# ");
    fc_put_on_one_line(to, key);
    fc_put(to, ": ");
    fc_put_on_one_line(to, value);
    fc_put(to, "\n");
}

/* The processor's name, which may point into `line`. */
static const char *fc_read_cpu(fc_buffer *line) {
    const char *name = getenv("PROCESSOR_IDENTIFIER");
    FILE *listing = fc_open("/proc/cpuinfo", 0);
    while (listing && !name && fc_read_line(listing, line))
        if (!strncmp(line->data, "model name\t: ", 13)) name = line->data + 13;
    if (listing) fclose(listing);
    return name;
}

/* What tells captures apart, with nothing that names a person or a host. */
static void fc_put_metadata(fc_buffer *to, const char *const *given) {
#ifdef NDEBUG
    const char *config = "release";
#else
    const char *config = "debug";
#endif
    char date[32], id[40];
    time_t now = time(NULL);
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S+00:00", gmtime(&now));
    snprintf(id, sizeof id, "%016llx%016llx", (unsigned long long)now,
             (unsigned long long)fc_wall_ns());
    fc_buffer line = {NULL, 0, 0, 0};
    const char *facts[][2] = {
        {"framecost", "1"}, {"platform", FRAMECOST_PLATFORM},
        {"config", config}, {"build", getenv("FRAMECOST_BUILD")},
        {"engine", "C"},    {"cpu", fc_read_cpu(&line)},
        {"date", date},     {"csvid", id},
    };
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++) {
        const char *const *pair = given;
        while (pair && *pair && strcmp(*pair, facts[i][0])) pair += 2;
        if (!pair || !*pair) fc_put_fact(to, facts[i][0], facts[i][1]);
    }
    for (; given && *given; given += 2) fc_put_fact(to, given[0], given[1]);
    free(line.data);
}

static void fc_put_header(const framecost *recorder) {
    struct framecost_state *state = recorder->state;
    fc_buffer *to = &state->rows;
    fc_put_metadata(to, recorder->metadata);
    fc_put(to, "frame,");
    for (int i = 0; i < state->kind_count; i++) fc_put_cell(to, recorder->kinds[i], "");
    fc_put(to, FRAMECOST_HAS_CPU_TIME ? "ms,thread_cpu_ms," : "ms,");
    for (int i = 0; i < state->timer_count; i++) fc_put_cell(to, recorder->timers[i], "_ms");
    fc_put(to, state->visit_count ? "visit,event\n" : "event\n");
}

int framecost_start(framecost *recorder, const char *path) {
    if (recorder->state) return fc_refuse(recorder, "Already recording. Stop that first.");
    recorder->error[0] = '\0';
    recorder->has_failed = 0;
    struct framecost_state *state = (struct framecost_state *)calloc(1, sizeof *state);
    if (!state) return fc_fail(recorder, "Out of memory.");
    recorder->state = state;
    state->frame = state->visit = -1;
    state->kind_count = fc_length(recorder->kinds);
    state->timer_count = fc_length(recorder->timers);
    state->timers = (fc_timer *)calloc((size_t)state->timer_count + 1, sizeof(fc_timer));
    if (!state->timers)
        fc_fail(recorder, "Out of memory.");
    else if (fc_check_names(recorder) && (!recorder->schedule || fc_read_schedule(recorder)))
        state->file = fc_create(recorder, path);
    if (!state->file) return framecost_stop(recorder);
    setvbuf(state->file, state->stream, _IOFBF, sizeof state->stream);
    fc_put_header(recorder);
    state->written_ns = fc_wall_ns();
    return (fc_write_rows(recorder) && fc_flush(recorder)) || framecost_stop(recorder);
}

static fc_timer *fc_get_timer(framecost *recorder, int timer) {
    struct framecost_state *state = recorder->state;
    if (!state) return NULL;
    if (timer >= 0 && timer < state->timer_count) return state->timers + timer;
    fc_fail(recorder, "Timer %d is not among the recorder's %d timers.", timer, state->timer_count);
    return NULL;
}

void framecost_begin(framecost *recorder, int timer) {
    fc_timer *own = fc_get_timer(recorder, timer);
    if (own && !own->depth++) own->began_ns = fc_wall_ns();
}

void framecost_end(framecost *recorder, int timer) {
    fc_timer *own = fc_get_timer(recorder, timer);
    if (own && own->depth && !--own->depth) own->total_ns += fc_wall_ns() - own->began_ns;
}

void framecost_add(framecost *recorder, int timer, double ms) {
    fc_timer *own = fc_get_timer(recorder, timer);
    if (!own) return;
    double total_ns = (double)own->total_ns + ms * 1e6;
    if (total_ns > -FRAMECOST_LONGEST_NS && total_ns < FRAMECOST_LONGEST_NS)
        own->total_ns = (long long)total_ns;
    else
        own->is_unknown = 1;
}

void framecost_event(framecost *recorder, const char *text) {
    if (!recorder->state || !text) return;
    fc_buffer *events = &recorder->state->events;
    fc_put(events, events->size ? ";" : "");
    fc_put(events, text);
}

static void fc_put_row(struct framecost_state *state, const int *counts, long long now_ns,
                       long long cpu_ns) {
    fc_buffer *to = &state->rows;
    fc_put_number(to, state->frame, 0);
    for (int i = 0; i < state->kind_count; i++) fc_put_number(to, counts[i], 0);
    fc_put_ms(to, now_ns - state->stamp_ns);
    if (FRAMECOST_HAS_CPU_TIME) fc_put_ms(to, cpu_ns - state->cpu_stamp_ns);
    for (const fc_timer *timer = state->timers; timer < state->timers + state->timer_count; timer++)
        if (timer->is_unknown)
            fc_put(to, ",");
        else
            fc_put_ms(to, timer->total_ns + (timer->depth ? now_ns - timer->began_ns : 0));
    if (state->visit_count) fc_put_number(to, state->visit, 0);
    fc_put_cell(to, state->events.size ? state->events.data : "", "");
    fc_end_row(to);
    to->failed |= state->events.failed;
    state->events.size = 0;
}

/* Decides whether the coming frame is logged. Returns 0 after the last visit. */
static int fc_follow_schedule(framecost *recorder) {
    struct framecost_state *state = recorder->state;
    const int *kinds = (const int *)(void *)state->schedule.data;
    const int *visit = kinds + (state->visit + 1) * state->width;
    while (!state->frames_left) {
        if (++state->visit == state->visit_count) return 0;
        visit += state->width;
        state->frames_left = (long long)visit[0] + visit[1];
        for (int i = 2; i < state->width; i++) {
            recorder->set_count(recorder->user, kinds[i], visit[i]);
            if (!recorder->state) return 0; /* The game has stopped the recording. */
        }
    }
    state->is_logged = state->frames_left-- <= visit[1];
    return 1;
}

int framecost_frame(framecost *recorder, const int *counts) {
    struct framecost_state *state = recorder->state;
    if (!state) return 0;
    long long now_ns = fc_wall_ns(), cpu_ns = fc_cpu_ns();
    if (state->is_logged && !recorder->paused) fc_put_row(state, counts, now_ns, cpu_ns);
    fc_write_rows(recorder);
    for (int i = 0; i < state->timer_count; i++) {
        state->timers[i].total_ns = state->timers[i].is_unknown = 0;
        state->timers[i].began_ns = now_ns; /* One that is running goes on in the next frame. */
    }
    state->frame++;
    state->stamp_ns = now_ns;
    state->cpu_stamp_ns = cpu_ns;
    if (state->was_paused && !recorder->paused) framecost_event(recorder, "unpaused");
    state->was_paused = recorder->paused;
    state->is_logged = !recorder->paused;
    if (now_ns - state->written_ns >= FRAMECOST_WRITE_EVERY_NS) {
        state->written_ns = now_ns;
        fc_flush(recorder);
    }
    int is_following = state->visit_count && !recorder->paused;
    if (!recorder->has_failed && (!is_following || fc_follow_schedule(recorder))) return 1;
    framecost_stop(recorder);
    return 0;
}

static int fc_close(framecost *recorder, FILE *file, fc_buffer *text) {
    int ok = fc_write(recorder, file, text);
    free(text->data);
    return fclose(file) ? fc_fail_to_write(recorder) : ok;
}

int framecost_stop(framecost *recorder) {
    struct framecost_state *state = recorder->state;
    if (state) {
        if (state->file) fc_close(recorder, state->file, &state->rows);
        free(state->events.data);
        free(state->schedule.data);
        free(state->timers);
        free(state);
        recorder->state = NULL;
    }
    return !recorder->has_failed;
}

int framecost_write_catalogue(framecost *recorder, const char *path, const char *const *categories,
                              const char *const *traits, const double *values) {
    framecost own; /* Takes the errors, which are not the recording's. */
    memset(&own, 0, sizeof own);
    FILE *file = fc_create(&own, path);
    if (!file) return fc_refuse(recorder, own.error);
    fc_buffer text = {NULL, 0, 0, 0};
    int kind_count = fc_length(recorder->kinds), trait_count = fc_length(traits);
    fc_put(&text, categories ? "asset,category," : "asset,");
    for (int i = 0; i < trait_count; i++) fc_put_cell(&text, traits[i], "");
    fc_end_row(&text);
    for (int kind = 0; kind < kind_count; kind++) {
        fc_put_cell(&text, recorder->kinds[kind], "");
        if (categories) fc_put_cell(&text, categories[kind] ? categories[kind] : "", "");
        for (int i = 0; i < trait_count; i++) {
            char number[32];
            snprintf(number, sizeof number, "%.15g", *values++);
            char *decimal_comma = strchr(number, ',');
            if (decimal_comma) *decimal_comma = '.';
            fc_put_cell(&text, number, "");
        }
        fc_end_row(&text);
    }
    return fc_close(&own, file, &text) || fc_refuse(recorder, own.error);
}

#ifdef _MSC_VER
#pragma warning(pop)
#endif
#endif
