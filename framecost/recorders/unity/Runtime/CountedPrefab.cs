using System;
using System.Collections.Generic;
using UnityEngine;

namespace FrameCost
{
    /// <summary>
    /// Counts the active instances of its prefab, since a built game does not know which prefab an
    /// object came from. Assets > framecost > Count Prefabs adds it. It has no Update.
    /// </summary>
    [DisallowMultipleComponent]
    public sealed class CountedPrefab : MonoBehaviour
    {
        /// <summary>The resource that lists the kinds, one on each line.</summary>
        public const string ListName = "FrameCostPrefabs";

        internal static string[] Kinds = { };
        internal static int[] Counts = { };
        static readonly Dictionary<string, int> Columns = new Dictionary<string, int>();

        /// <summary>The prefab's path within Assets.</summary>
        public string Kind = "";
        int column = -1;

        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.BeforeSceneLoad)]
        static void LoadKinds()
        {
            var list = Resources.Load<TextAsset>(ListName);
            string text = list == null ? "" : list.text;
            Kinds = text.Split(new[] { '\r', '\n' }, StringSplitOptions.RemoveEmptyEntries);
            Counts = new int[Kinds.Length];
            Columns.Clear();
            for (int i = 0; i < Kinds.Length; i++) Columns[Kinds[i]] = i;
        }

        void OnEnable()
        {
            if (!Columns.TryGetValue(Kind, out column))
            {
                Columns[Kind] = column = -1;
                Debug.LogWarning(
                    $"framecost: '{Kind}' is not counted. Run Assets > framecost > Count Prefabs.");
            }
            if (column >= 0) Counts[column]++;
        }

        void OnDisable()
        {
            if (column >= 0) Counts[column]--;
        }
    }
}
