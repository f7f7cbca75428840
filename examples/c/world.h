// Four kinds of entity, each doing real work. They keep apart: a heap of bodies would cost more
// than its count explains.
#pragma once
#include <box2d/box2d.h>

#include <cmath>
#include <vector>

enum Kind { CRATES, CHAINS, TURRETS, EMITTERS, KIND_COUNT };
const int LINKS = 8, RAYS = 48, SPARKS = 1500, PILLARS = 64;
const float STEP_SECONDS = 1 / 60.f;

class World {
  public:
    int counts[KIND_COUNT] = {};

    World() {
        physics.SetAllowSleeping(false);
        ground = add_box(physics, b2_staticBody, {0, -1}, {10000, 1});
        for (int i = 0; i < PILLARS; i++)
            add_box(scenery, b2_staticBody, {i % 8 * 6.f - 21, i / 8 * 6.f - 21}, {1, 1});
    }

    void set_count(int kind, int wanted) {
        std::vector<b2Body *> &own = bodies[kind];
        for (int i = counts[kind]; i < wanted; i++) {
            if (kind == CRATES)
                own.push_back(add_box(physics, b2_dynamicBody, {3.f * i + 5, 0.51f}, {0.5f, 0.5f}));
            if (kind == CHAINS) add_chain({-5.f * i - 5, 20});
        }
        for (size_t kept = wanted * (kind == CHAINS ? LINKS : 1); own.size() > kept; own.pop_back())
            physics.DestroyBody(own.back());
        if (kind == EMITTERS) sparks.resize(wanted * SPARKS, {1, 0});
        counts[kind] = wanted;
    }

    void step_physics() { physics.Step(STEP_SECONDS, 8, 3); }

    // Each turret looks all round for the nearest pillars.
    void cast_rays() {
        for (int ray = 0; ray < counts[TURRETS] * RAYS; ray++) {
            float angle = ray % RAYS * 2 * b2_pi / RAYS;
            scenery.RayCast(&nearest, {0, 0}, 30 * b2Vec2(std::cos(angle), std::sin(angle)));
        }
    }

    void move_sparks() {
        for (b2Vec2 &spark : sparks) spark = b2Mul(b2Rot(STEP_SECONDS / spark.Length()), spark);
    }

  private:
    struct : b2RayCastCallback {
        float ReportFixture(b2Fixture *, const b2Vec2 &, const b2Vec2 &, float fraction) override {
            return fraction;
        }
    } nearest;
    b2World physics{{0, -10}}, scenery{{0, 0}};
    b2Body *ground;
    std::vector<b2Body *> bodies[KIND_COUNT];
    std::vector<b2Vec2> sparks;

    static b2Body *add_box(b2World &world, b2BodyType type, b2Vec2 place, b2Vec2 half_size) {
        b2BodyDef definition;
        definition.type = type;
        definition.position = place;
        b2PolygonShape shape;
        shape.SetAsBox(half_size.x, half_size.y);
        b2Body *body = world.CreateBody(&definition);
        body->CreateFixture(&shape, 1);
        return body;
    }

    void add_chain(b2Vec2 hook) {
        b2Body *above = ground;
        for (int i = 0; i < LINKS; i++, hook.y -= 1) {
            b2Body *link = add_box(physics, b2_dynamicBody, {hook.x, hook.y - 0.5f}, {0.1f, 0.5f});
            b2RevoluteJointDef joint;
            joint.Initialize(above, link, hook);
            physics.CreateJoint(&joint);
            bodies[CHAINS].push_back(above = link);
        }
    }
};
