using System.IO;
using UnityEditor;
using UnityEditor.Build;
using UnityEditor.Build.Reporting;
using UnityEditor.SceneManagement;
using UnityEngine;

namespace Drivecl.Editor
{
    /// <summary>From the menu, or: Unity -batchmode -quit -executeMethod Drivecl.Editor.PlayerBuild.Linux</summary>
    public static class PlayerBuild
    {
        const string ScenePath = "Assets/Generated/Empty.unity";

        [MenuItem("drivecl/Build for Linux")]
        public static void Linux() => Build(BuildTarget.StandaloneLinux64, "Builds/Linux/drivecl.x86_64");

        [MenuItem("drivecl/Build for Windows")]
        public static void Windows() => Build(BuildTarget.StandaloneWindows64, "Builds/Windows/drivecl.exe");

        [MenuItem("drivecl/Build for macOS")]
        public static void MacOS() => Build(BuildTarget.StandaloneOSX, "Builds/macOS/drivecl.app");

        static void Build(BuildTarget target, string path)
        {
            if (!BuildPipeline.IsBuildTargetSupported(BuildTargetGroup.Standalone, target))
                throw new BuildFailedException($"Add the Mono build support for {target} in Unity Hub.");
            if (!Application.isBatchMode && !EditorSceneManager.SaveCurrentModifiedScenesIfUserWantsTo())
                return;
            SaveEmptyScene();
            ApplyPlayerSettings();
            var summary = BuildPipeline.BuildPlayer(new[] { ScenePath }, path, target, BuildOptions.None).summary;
            // An exception is what makes batch mode exit with a failure.
            if (summary.result != BuildResult.Succeeded)
                throw new BuildFailedException($"The build ended as {summary.result}. The log above says why.");
            if (target == BuildTarget.StandaloneLinux64)
                GrpcLibrary.CopyToManaged(path);
            Debug.Log($"Built. Give drivecl: sim=unity \"sim.executable={Path.GetFullPath(path)}\"");
        }

        /// <summary>A player needs a scene, though Bootstrap makes all that is in it.</summary>
        static void SaveEmptyScene()
        {
            Directory.CreateDirectory(Path.GetDirectoryName(ScenePath));
            AssetDatabase.Refresh();
            var scene = EditorSceneManager.NewScene(NewSceneSetup.EmptyScene, NewSceneMode.Single);
            if (!EditorSceneManager.SaveScene(scene, ScenePath))
                throw new BuildFailedException($"Could not save {ScenePath}.");
        }

        static void ApplyPlayerSettings()
        {
            PlayerSettings.companyName = PlayerSettings.productName = "drivecl";
            PlayerSettings.colorSpace = ColorSpace.Gamma;
            PlayerSettings.runInBackground = true;
            PlayerSettings.fullScreenMode = FullScreenMode.Windowed;
            PlayerSettings.defaultScreenWidth = 960;
            PlayerSettings.defaultScreenHeight = 540;
            PlayerSettings.resizableWindow = true;
            PlayerSettings.SplashScreen.show = false;
            // ML-Agents' gRPC library is known to work with Mono, unstripped.
            PlayerSettings.SetScriptingBackend(NamedBuildTarget.Standalone, ScriptingImplementation.Mono2x);
            PlayerSettings.SetManagedStrippingLevel(NamedBuildTarget.Standalone, ManagedStrippingLevel.Disabled);
        }
    }
}
