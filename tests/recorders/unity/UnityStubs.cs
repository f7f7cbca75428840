// Stands in for the part of Unity's API that the package calls, with the same signatures.
// Members that Unity lacks are marked "For tests".
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace UnityEngine
{
    public class Object { }
    public class Material : Object { }
    public class TextAsset : Object { public string text; }
    public class Transform : Component { }
    public class Light : Component { }
    public class MonoBehaviour : Component { }
    public class MeshFilter : Component { public Mesh sharedMesh; }
    public class Renderer : Component { public Material[] sharedMaterials; }
    public class SkinnedMeshRenderer : Renderer { public Mesh sharedMesh; public Transform[] bones; }
    public static class Time { public static float timeScale = 1; }

    public class Component : Object
    {
        public GameObject gameObject;
        public T GetComponentInParent<T>(bool includeInactive) => gameObject.GetComponentInParent<T>(includeInactive);
    }

    public class Mesh : Object
    {
        public uint[] IndexCounts; // For tests.
        public int subMeshCount => IndexCounts.Length;
        public uint GetIndexCount(int submesh) => IndexCounts[submesh];
    }

    public class GameObject : Object
    {
        // For tests.
        public List<Component> Parts = new List<Component>();
        public GameObject Parent, Child;

        public GameObject() { AddComponent<Transform>(); }
        public T GetComponent<T>() => Parts.OfType<T>().FirstOrDefault();

        public T GetComponentInParent<T>(bool includeInactive) =>
            GetComponent<T>() != null || Parent == null ? GetComponent<T>() : Parent.GetComponentInParent<T>(true);

        public T[] GetComponentsInChildren<T>(bool includeInactive) =>
            Parts.Cast<T>().Concat(Child?.GetComponentsInChildren<T>(true) ?? new T[0]).ToArray();

        public T AddComponent<T>() where T : Component
        {
            Parts.Add(Activator.CreateInstance<T>());
            Parts.Last().gameObject = this;
            return (T)Parts.Last();
        }
    }

    public class DisallowMultipleComponent : Attribute { }
    public enum RuntimeInitializeLoadType { AfterSceneLoad, BeforeSceneLoad, SubsystemRegistration }

    public class RuntimeInitializeOnLoadMethodAttribute : Attribute
    {
        public RuntimeInitializeLoadType loadType { get; }
        public RuntimeInitializeOnLoadMethodAttribute(RuntimeInitializeLoadType type) { loadType = type; }
    }

    public static class Resources
    {
        public static T Load<T>(string path) where T : Object
        {
            string file = $"Assets/Resources/{path}.txt";
            return File.Exists(file) ? new TextAsset { text = File.ReadAllText(file) } as T : null;
        }
    }

    public static class Debug
    {
        public static bool isDebugBuild => false;
        public static void Log(object message) => Console.WriteLine(message);
        public static void LogWarning(object message) => Console.Error.WriteLine(message);
        public static void LogError(object message) => Console.Error.WriteLine(message);
    }

    public enum RuntimePlatform { LinuxPlayer }

    public static class Application
    {
        public static event Action quitting;
        public static RuntimePlatform platform => RuntimePlatform.LinuxPlayer;
        public static string persistentDataPath => "saved";
        public static string version => "1.4.2";
        public static string unityVersion => "6000.0.1f1";

        public static void Quit(int exitCode)
        {
            quitting?.Invoke();
            Environment.Exit(exitCode);
        }
    }

    public static class SystemInfo
    {
        public static string processorType => "A processor";
        public static string graphicsDeviceName => "A graphics card";
    }

    public struct FrameTiming { public double cpuRenderThreadFrameTime, gpuFrameTime; }

    public static class FrameTimingManager
    {
        public static bool IsFeatureEnabled() => true;
        public static void CaptureFrameTimings() { }

        public static uint GetLatestTimings(uint numFrames, FrameTiming[] timings)
        {
            timings[0] = new FrameTiming { cpuRenderThreadFrameTime = 1.5, gpuFrameTime = 2.25 };
            return 1;
        }
    }
}

namespace UnityEngine.Scripting
{
    [AttributeUsage(AttributeTargets.Assembly)]
    public class AlwaysLinkAssemblyAttribute : Attribute { }
}

namespace UnityEngine.SceneManagement
{
    public struct Scene { public string name; }

    public class SceneManager
    {
        public static event Action<Scene, Scene> activeSceneChanged;
        public static Scene GetActiveScene() => new Scene { name = "Menu" };
        public static void LoadScene(string name) => activeSceneChanged?.Invoke(default(Scene), new Scene { name = name });
    }
}

namespace UnityEngine.LowLevel
{
    public struct PlayerLoopSystem
    {
        public delegate void UpdateFunction();
        public Type type;
        public PlayerLoopSystem[] subSystemList;
        public UpdateFunction updateDelegate;
    }

    public class PlayerLoop
    {
        static PlayerLoopSystem current;
        public static PlayerLoopSystem GetCurrentPlayerLoop() => current;
        public static void SetPlayerLoop(PlayerLoopSystem loop) => current = loop;
    }
}

namespace UnityEditor
{
    using UnityEngine;

    public class MenuItem : Attribute { public MenuItem(string itemName) { } }
    public class Selection { public static string[] assetGUIDs = { }; }

    public class AssetDatabase
    {
        // For tests. An asset's GUID is its path.
        public static Dictionary<string, GameObject> Prefabs = new Dictionary<string, GameObject>();
        public static Dictionary<string, string[]> Dependencies = new Dictionary<string, string[]>();

        public static string[] FindAssets(string filter, string[] searchInFolders) => Prefabs.Keys.ToArray();
        public static string GUIDToAssetPath(string guid) => guid;
        public static string[] GetDependencies(string pathName, bool recursive) => Dependencies[pathName];
        public static T LoadAssetAtPath<T>(string assetPath) where T : Object => Prefabs[assetPath] as T;
        public static void Refresh() { }
    }

    public class PrefabUtility
    {
        public static void RecordPrefabInstancePropertyModifications(Object targetObject) { }

        public struct EditPrefabContentsScope : IDisposable
        {
            public readonly GameObject prefabContentsRoot;
            public EditPrefabContentsScope(string assetPath) { prefabContentsRoot = AssetDatabase.Prefabs[assetPath]; }
            public void Dispose() { }
        }
    }
}
