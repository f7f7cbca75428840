using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using UnityEditor;
using UnityEngine;

namespace FrameCost
{
    /// <summary>Chooses the prefabs to count, and writes the table that `fit --assets` takes.</summary>
    public static class PrefabMenu
    {
        const string Root = "Assets/";
        const string ListPath = Root + "Resources/" + CountedPrefab.ListName + ".txt";
        const string CataloguePath = "catalogue.csv";

        // Components are known by name, so that no optional module of Unity's is needed.
        static readonly Dictionary<string, Func<Component, long>> Traits =
            new Dictionary<string, Func<Component, long>>
            {
                ["objects"] = part => part is Transform ? 1 : 0,
                ["scripts"] = part => part is MonoBehaviour && !(part is CountedPrefab) ? 1 : 0,
                ["triangles"] = CountTriangles,
                ["materials"] = part => (part as Renderer)?.sharedMaterials.Length ?? 0,
                ["bones"] = part => (part as SkinnedMeshRenderer)?.bones.Length ?? 0,
                ["emitters"] = part => part.GetType().Name == "ParticleSystem" ? 1 : 0,
                ["lights"] = part => part is Light ? 1 : 0,
                ["bodies"] = part => part.GetType().Name.StartsWith("Rigidbody") ? 1 : 0,
            };

        /// <summary>
        /// Adds CountedPrefab to the selected prefabs, and to those in the selected folders. It also
        /// renames the kinds of prefabs that were moved, copied or made into variants since.
        /// </summary>
        [MenuItem("Assets/framecost/Count Prefabs")]
        public static void CountPrefabs()
        {
            var selected = Selection.assetGUIDs.Select(guid => AssetDatabase.GUIDToAssetPath(guid) + "/").ToList();
            var kinds = new List<string>();
            // A variant inherits the component, so its base must come first.
            foreach (string path in ListPrefabsPartsFirst())
            {
                string kind = path.Substring(Root.Length);
                var counter = Load(path).GetComponent<CountedPrefab>();
                if (counter == null && !selected.Any((path + "/").StartsWith)) continue;
                if (counter == null || counter.Kind != kind) SetKind(path, kind);
                // `fit` names the joint cost of an enemy and its gun after the one that is listed first.
                kinds.Insert(0, kind);
            }
            Directory.CreateDirectory(Path.GetDirectoryName(ListPath));
            File.WriteAllLines(ListPath, kinds);
            AssetDatabase.Refresh();
            Debug.Log($"framecost: {kinds.Count} prefabs are counted. {ListPath} lists them.");
        }

        /// <summary>Writes a new file beside Assets. A prefab's category is its folder.</summary>
        [MenuItem("Assets/framecost/Write Catalogue")]
        public static void WriteCatalogue()
        {
            using (var csv = new CsvWriter(CataloguePath))
            {
                foreach (string column in new[] { "asset", "category" }.Concat(Traits.Keys)) csv.AddText(column);
                csv.EndRow();
                foreach (string path in ListPrefabsPartsFirst())
                {
                    var parts = ListOwnParts(Load(path));
                    csv.AddText(path.Substring(Root.Length));
                    csv.AddText(path.Substring(0, path.LastIndexOf('/')));
                    foreach (var trait in Traits.Values) csv.AddNumber(parts.Sum(trait));
                    csv.EndRow();
                }
            }
            Debug.Log($"framecost: wrote {Path.GetFullPath(CataloguePath)}");
        }

        // A counted prefab within this one has a row of its own. A missing script is a null component.
        static List<Component> ListOwnParts(GameObject prefab) =>
            prefab.GetComponentsInChildren<Component>(true)
                .Where(part => part != null)
                .Where(part => part.GetComponentInParent<CountedPrefab>(true) == prefab.GetComponentInParent<CountedPrefab>(true))
                .ToList();

        // A prefab depends on its parts and its base, and on all that they depend on.
        static List<string> ListPrefabsPartsFirst() =>
            AssetDatabase.FindAssets("t:Prefab", new[] { "Assets" })
                .Select(guid => AssetDatabase.GUIDToAssetPath(guid))
                .Where(path => path.EndsWith(".prefab"))
                .OrderBy(path => AssetDatabase.GetDependencies(path, true).Length)
                .ToList();

        static GameObject Load(string path) => AssetDatabase.LoadAssetAtPath<GameObject>(path);

        static void SetKind(string path, string kind)
        {
            using (var editing = new PrefabUtility.EditPrefabContentsScope(path))
            {
                var root = editing.prefabContentsRoot;
                var counter = root.GetComponent<CountedPrefab>();
                if (counter == null) counter = root.AddComponent<CountedPrefab>();
                counter.Kind = kind;
                PrefabUtility.RecordPrefabInstancePropertyModifications(counter);
            }
        }

        static long CountTriangles(Component part)
        {
            var mesh = part is MeshFilter ? ((MeshFilter)part).sharedMesh : (part as SkinnedMeshRenderer)?.sharedMesh;
            return mesh == null ? 0 : Enumerable.Range(0, mesh.subMeshCount).Sum(i => (long)mesh.GetIndexCount(i)) / 3;
        }
    }
}
