using UnrealBuildTool;

public class FrameCost : ModuleRules
{
	public FrameCost(ReadOnlyTargetRules Target) : base(Target)
	{
		PCHUsage = PCHUsageMode.UseExplicitOrSharedPCHs;
		PrivateIncludePaths.Add(PluginDirectory); // For framecost.h, which writes the capture.
		PublicDependencyModuleNames.Add("Core");
		PrivateDependencyModuleNames.AddRange(new[] { "AssetRegistry", "CoreUObject", "Engine", "RenderCore", "RHI" });
	}
}
