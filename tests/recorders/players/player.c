/* Plays a script with the C recorder. It runs in the user's locale. It also takes `catalogue PATH`
 * and `restart PATH`, which print why they are refused and go on. */
#define FRAMECOST_IMPLEMENTATION
#include "framecost.h"

#include <locale.h>
#include <unistd.h>

enum { MOST = 64 };
static char script[1 << 16];
static const char *kinds[MOST], *timers[MOST], *metadata[MOST];
static int counts[MOST];

static void set_count(void *user, int kind, int count) { ((int *)user)[kind] = count; }

/* The place of a name in a list; of the list's end if it is not there. */
static int place(const char **names, const char *name) {
    int i = 0;
    while (names[i] && (!name || strcmp(names[i], name))) i++;
    return i;
}

static int write_catalogue(framecost *recorder, const char *path) {
    const char *traits[] = {"triangles", "scale", NULL}, *categories[] = {"tree, tall", NULL};
    const double values[] = {1234567, 0.5, 12, 2};
    return framecost_write_catalogue(recorder, path, categories, traits, values);
}

int main(int argc, char **argv) {
    static framecost recorder;
    recorder.kinds = kinds;
    recorder.timers = timers;
    recorder.metadata = metadata;
    recorder.set_count = set_count;
    recorder.user = counts;
    setlocale(LC_ALL, "");
    FILE *file = fopen(argv[argc - 1], "rb");
    if (!file || !fread(script, 1, sizeof script - 1, file) || fclose(file)) return 3;

    for (char *line = script, *end; (end = strchr(line, '\x1e')); line = end + 1) {
        *end = '\0';
        const char *command = strtok(line, "\t"), *words[MOST] = {NULL};
        for (int i = 0; (words[i] = strtok(NULL, "\t"));) i++;
        if (!strcmp(command, "kinds")) memcpy(kinds, words, sizeof words);
        if (!strcmp(command, "timers")) memcpy(timers, words, sizeof words);
        if (!strcmp(command, "meta")) memcpy(metadata + place(metadata, NULL), words, 2 * sizeof *words);
        if (!strcmp(command, "schedule")) recorder.schedule = words[0];
        if (!strcmp(command, "start") && !framecost_start(&recorder, words[0])) break;
        if (!strcmp(command, "restart") && !framecost_start(&recorder, words[0])) fputs(recorder.error, stderr);
        if (!strcmp(command, "catalogue") && !write_catalogue(&recorder, words[0])) fputs(recorder.error, stderr);
        if (!strcmp(command, "pause")) recorder.paused = atoi(words[0]);
        if (!strcmp(command, "add")) framecost_add(&recorder, place(timers, words[0]), atof(words[1]));
        if (!strcmp(command, "exit")) return 0;
        if (!strcmp(command, "count")) counts[place(kinds, words[0])] = atoi(words[1]);
        if (!strcmp(command, "begin")) framecost_begin(&recorder, place(timers, words[0]));
        if (!strcmp(command, "end")) framecost_end(&recorder, place(timers, words[0]));
        if (!strcmp(command, "event")) framecost_event(&recorder, words[0]);
        if (!strcmp(command, "sleep")) usleep(1000 * (unsigned)atoi(words[0]));
        if (!strcmp(command, "frame")) framecost_frame(&recorder, counts);
        if (!strcmp(command, "kill")) _Exit(1);
    }
    if (framecost_stop(&recorder)) return 0;
    fprintf(stderr, "%s\n", recorder.error);
    return 2;
}
