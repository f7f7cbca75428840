// A simulated Unity project: it chooses prefabs in the editor, then plays. Its first argument says how.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Threading;
using FrameCost;
using UnityEditor;
using UnityEngine;
using UnityEngine.LowLevel;
using UnityEngine.SceneManagement;

static class Game
{
    const string Grunt = "Enemies/Grunt.prefab", Gun = "Enemies/Gun.prefab", Rock = "Enemies2/Rock.prefab";
    const BindingFlags Private = BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance;
    static readonly Stack<CountedPrefab> Live = new Stack<CountedPrefab>();

    static Action onFixedUpdate, onUpdate;

    struct Update { }
    struct FixedUpdate { }
    struct PhysicsFixedUpdate { }
    class Rigidbody2D : Component { }

    static void Main(string[] arguments)
    {
        MakeProject();
        Selection.assetGUIDs = new[] { "Assets/Enemies" };
        PrefabMenu.CountPrefabs();
        if (arguments[0] == "catalogue") PrefabMenu.WriteCatalogue();

        var physics = new PlayerLoopSystem { type = typeof(PhysicsFixedUpdate), updateDelegate = Simulate };
        var phase = new PlayerLoopSystem { type = typeof(FixedUpdate), subSystemList = new[] { physics } };
        var update = new PlayerLoopSystem { type = typeof(Update), updateDelegate = () => onUpdate?.Invoke() };
        PlayerLoop.SetPlayerLoop(new PlayerLoopSystem { subSystemList = new[] { phase, update } });
        if (!typeof(Recorder).Assembly.IsDefined(typeof(UnityEngine.Scripting.AlwaysLinkAssemblyAttribute)))
            throw new Exception("A build would strip the package.");
        Initialize(RuntimeInitializeLoadType.SubsystemRegistration);
        // A bootstrap of the game's may run first in its phase.
        SetCount(Grunt, 1);
        Initialize(RuntimeInitializeLoadType.BeforeSceneLoad);
        Initialize(RuntimeInitializeLoadType.AfterSceneLoad);

        if (arguments[0] == "schedule")
        {
            Recorder.Counts["crowd"] = () => 7;
            Recorder.Timers["ai"] = new SystemTimer();
            Recorder.Start("first.csv");
            Recorder.Stop();
            Recorder.Finished += () => Application.Quit(0);
            if (!Recorder.Start("run.csv", "schedule.csv", SetCount)) Application.Quit(2);
            while (true) Run(PlayerLoop.GetCurrentPlayerLoop());
        }
        if (arguments[0] == "pause")
        {
            foreach (float scale in new[] { 1, 1, 0, 0, 1, 1 })
            {
                Time.timeScale = scale;
                if (scale == 0) SceneManager.LoadScene("Cave");
                Run(PlayerLoop.GetCurrentPlayerLoop());
            }
            Application.Quit(0);
        }
        foreach (int count in new[] { 1, 3, 2, 0 })
        {
            // Each is made before Update, and is destroyed in it.
            onFixedUpdate = () => SetCount(Grunt, count);
            onUpdate = () => SetCount(Grunt, 0);
            Call(new CountedPrefab { Kind = "Gone.prefab" }, "OnEnable");
            if (count == 2) Recorder.Event("boss");
            Run(PlayerLoop.GetCurrentPlayerLoop());
        }
        Application.Quit(0);
    }

    static void Simulate()
    {
        onFixedUpdate?.Invoke();
        Thread.Sleep(5);
    }

    static void MakeProject()
    {
        var mesh = new Mesh { IndexCounts = new uint[] { 300, 60 } };
        var body = new SkinnedMeshRenderer { sharedMesh = mesh, bones = new Transform[20], sharedMaterials = new Material[2] };
        AddPrefab(Gun, 1, new MeshFilter { sharedMesh = mesh }, new MeshFilter(), new Light());
        AddPrefab(Grunt, 2, body, new Rigidbody2D(), new MonoBehaviour(), null);
        var owner = AssetDatabase.Prefabs["Assets/" + Grunt];
        owner.Child = new GameObject { Parent = owner };
        owner.Child.AddComponent<CountedPrefab>();
        owner.Child.AddComponent<Light>();
        AddPrefab(Rock, 1);
        // A copy still has its original's name.
        AddPrefab("Copy.prefab", 0, new CountedPrefab { Kind = Gun });
    }

    static void AddPrefab(string kind, int dependencies, params Component[] parts)
    {
        var prefab = AssetDatabase.Prefabs["Assets/" + kind] = new GameObject();
        prefab.Parts.AddRange(parts);
        foreach (var part in parts.Where(each => each != null)) part.gameObject = prefab;
        AssetDatabase.Dependencies["Assets/" + kind] = new string[dependencies];
    }

    static void SetCount(string kind, int count)
    {
        while (Live.Count > count) Call(Live.Pop(), "OnDisable");
        while (Live.Count < count)
        {
            var prefab = AssetDatabase.Prefabs["Assets/" + kind].GetComponent<CountedPrefab>();
            Live.Push(new CountedPrefab { Kind = prefab.Kind });
            Call(Live.Peek(), "OnEnable");
        }
    }

    static void Call(object target, string message) => target.GetType().GetMethod(message, Private).Invoke(target, null);

    static void Initialize(RuntimeInitializeLoadType when)
    {
        foreach (var method in typeof(Recorder).Assembly.GetTypes().SelectMany(type => type.GetMethods(Private)))
            if (method.GetCustomAttribute<RuntimeInitializeOnLoadMethodAttribute>()?.loadType == when)
                method.Invoke(null, null);
    }

    static void Run(PlayerLoopSystem step)
    {
        step.updateDelegate?.Invoke();
        foreach (var inner in step.subSystemList ?? new PlayerLoopSystem[0]) Run(inner);
    }
}
