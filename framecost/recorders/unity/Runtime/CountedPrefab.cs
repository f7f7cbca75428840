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

        internal static int[] Counts = { };
        static string[] kinds;
        static readonly Dictionary<string, int> Columns = new Dictionary<string, int>();

        /// <summary>The prefab's path within Assets.</summary>
        public string Kind = "";
        int column = -1;

        // The editor can keep statics from one play to the next.
        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.SubsystemRegistration)]
        static void ForgetKinds() => kinds = null;

        /// <summary>Loads on first use, since a game may make prefabs before its first scene.</summary>
        internal static string[] LoadKinds()
        {
            if (kinds != null) return kinds;
            var list = Resources.Load<TextAsset>(ListName);
            string text = list == null ? "" : list.text;
            kinds = text.Split(new[] { '\r', '\n' }, StringSplitOptions.RemoveEmptyEntries);
            Counts = new int[kinds.Length];
            Columns.Clear();
            for (int i = 0; i < kinds.Length; i++) Columns[kinds[i]] = i;
            return kinds;
        }

        void OnEnable()
        {
            LoadKinds();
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
