using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;
using UnityEngine.LowLevel;

namespace FrameCost
{
    /// <summary>Puts timers round Unity's own systems, and calls before Update and after each frame.</summary>
    static class LoopHooks
    {
        // Each timer's steps in UnityEngine.PlayerLoop, by name, since they vary between versions.
        static readonly Dictionary<string, string> Steps = new Dictionary<string, string>
        {
            ["scripts"] = "^ScriptRun",
            ["physics"] = "^Physics",
            ["animation"] = "Animation|^Director|^UpdateAllSkinnedMeshes",
            ["particles"] = "^ParticleSystem|^VFXUpdate",
            ["navigation"] = "^AIUpdate",
            ["ui"] = "Canvas|^UIElements",
        };

        /// <summary>Replaces any earlier hooks, and returns the timers.</summary>
        public static Dictionary<string, SystemTimer> Install(
            PlayerLoopSystem.UpdateFunction beginUpdate, PlayerLoopSystem.UpdateFunction endFrame)
        {
            var timers = Steps.Keys.ToDictionary(name => name, name => new SystemTimer());
            var loop = AddTimers(PlayerLoop.GetCurrentPlayerLoop(), timers);
            var phases = loop.subSystemList.ToList();
            phases.Insert(Math.Max(phases.FindIndex(phase => phase.type?.Name == "Update"), 0), MakeStep(beginUpdate));
            loop.subSystemList = phases.Append(MakeStep(endFrame)).ToArray();
            PlayerLoop.SetPlayerLoop(loop);
            return timers;
        }

        static PlayerLoopSystem AddTimers(PlayerLoopSystem parent, Dictionary<string, SystemTimer> timers)
        {
            if (parent.subSystemList == null) return parent;
            var steps = new List<PlayerLoopSystem>();
            foreach (var step in parent.subSystemList.Where(each => each.type != typeof(LoopHooks)))
            {
                string name = Steps.Keys.FirstOrDefault(
                    timer => Regex.IsMatch(step.type?.Name ?? "", Steps[timer]));
                if (name == null)
                    steps.Add(AddTimers(step, timers));
                else
                    steps.AddRange(new[] { MakeStep(timers[name].Begin), step, MakeStep(timers[name].End) });
            }
            parent.subSystemList = steps.ToArray();
            return parent;
        }

        static PlayerLoopSystem MakeStep(PlayerLoopSystem.UpdateFunction call) =>
            new PlayerLoopSystem { type = typeof(LoopHooks), updateDelegate = call };
    }
}
