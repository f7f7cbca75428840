// Records a Box2D world with four kinds of entity, following a schedule or playing as a game would.
//
//     --capture=FILE    where to write
//     --schedule=FILE   a file from `framecost plan`; without it, the world plays
//     --frames=N        how long to play
//     --catalogue=FILE  also write each kind's traits
#define FRAMECOST_IMPLEMENTATION
#include "framecost.h"

#include <map>
#include <random>
#include <string>

#include "world.h"

enum Timer { PHYSICS, SIGHT, PARTICLES };
const char *const TIMERS[] = {"physics", "sight", "particles", nullptr};
const char *const KINDS[] = {"crates", "chains", "turrets", "emitters", nullptr};
const char *const METADATA[] = {"build", "example", "engine", "Box2D", nullptr};

const char *const TRAITS[] = {"bodies", "joints", "rays", "particles", nullptr};
const double TRAIT_VALUES[] = {
    1,     0,     0,    0,       // crates
    LINKS, LINKS, 0,    0,       // chains
    0,     0,     RAYS, 0,       // turrets
    0,     0,     0,    SPARKS,  // emitters
};

// Every 40 frames, one kind gets a new count.
void wander(World &world, int frame) {
    static const int most[] = {800, 80, 40, 40};
    static std::mt19937 random;
    if (frame % 40) return;
    int kind = frame / 40 % KIND_COUNT;
    world.set_count(kind, int(random() % most[kind]));
}

int main(int argc, char **argv) {
    std::map<std::string, std::string> options = {
        {"--capture", "capture.csv"}, {"--schedule", ""}, {"--frames", "6000"}, {"--catalogue", ""}};
    for (int i = 1; i < argc; i++) {
        std::string argument = argv[i], name = argument.substr(0, argument.find('='));
        if (!options.count(name) || name == argument) {
            fprintf(stderr, "'%s' is no switch. The top of main.cpp lists them.\n", argv[i]);
            return 2;
        }
        options[name] = argument.substr(name.size() + 1);
    }
    const std::string &schedule = options["--schedule"], &catalogue = options["--catalogue"];
    const int frames = atoi(options["--frames"].c_str());

    World world;
    framecost recorder = FRAMECOST_INIT;
    recorder.kinds = KINDS;
    recorder.timers = TIMERS;
    recorder.metadata = METADATA;
    recorder.schedule = schedule.empty() ? nullptr : schedule.c_str();
    recorder.user = &world;
    recorder.set_count = [](void *user, int kind, int count) {
        static_cast<World *>(user)->set_count(kind, count);
    };
    if (catalogue.empty() ||
        framecost_write_catalogue(&recorder, catalogue.c_str(), nullptr, TRAITS, TRAIT_VALUES))
        framecost_start(&recorder, options["--capture"].c_str());

    for (int frame = 0; framecost_frame(&recorder, world.counts); frame++) {
        if (schedule.empty() && frame == frames) break;
        if (schedule.empty()) wander(world, frame);
        framecost_begin(&recorder, PHYSICS);
        world.step_physics();
        framecost_end(&recorder, PHYSICS);
        framecost_begin(&recorder, SIGHT);
        world.cast_rays();
        framecost_end(&recorder, SIGHT);
        framecost_begin(&recorder, PARTICLES);
        world.move_sparks();
        framecost_end(&recorder, PARTICLES);
    }
    if (framecost_stop(&recorder)) return 0;
    fprintf(stderr, "%s\n", recorder.error);
    return 2;
}
