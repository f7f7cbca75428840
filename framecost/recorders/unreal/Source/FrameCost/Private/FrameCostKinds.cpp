#include "FrameCostKinds.h"

#include "AssetRegistry/IAssetRegistry.h"
#include "Components/LightComponentBase.h"
#include "Components/SkeletalMeshComponent.h"
#include "Components/StaticMeshComponent.h"
#include "Engine/LevelScriptActor.h"
#include "Engine/SkeletalMesh.h"
#include "Engine/StaticMesh.h"
#include "GameFramework/Actor.h"
#include "GameFramework/Controller.h"
#include "GameFramework/Info.h"
#include "HAL/IConsoleManager.h"
#include "Misc/Paths.h"
#include "Particles/ParticleSystemComponent.h"
#include "Rendering/SkeletalMeshRenderData.h"

#include <set>
#include <string>

DEFINE_LOG_CATEGORY(LogFrameCost);

namespace FrameCost
{
static TAutoConsoleVariable<FString> ClassPatterns(
	TEXT("FrameCost.Classes"),
	TEXT("*_C"), // Every Blueprint class, also those of plugins and Game Features.
	TEXT("The actor classes to count, by path, as in /Game/Enemies/*+/Script/MyGame.*"));

UClass* FKind::Load() const
{
	UClass* Class = LoadClass<AActor>(nullptr, *ClassPath.ToString());
	UE_CLOG(!Class, LogFrameCost, Error, TEXT("%s cannot be loaded."), *ClassPath.ToString());
	return Class;
}

const char* KeepText(const FString& Text)
{
	static auto* Kept = new std::set<std::string>;
	return Kept->insert(TCHAR_TO_UTF8(*Text)).first->c_str();
}

static FString GetShortName(const FTopLevelAssetPath& ClassPath)
{
	FString Name = ClassPath.GetAssetName().ToString();
	Name.RemoveFromEnd(TEXT("_C"));
	return Name;
}

static bool IsNative(const FTopLevelAssetPath& ClassPath)
{
	return ClassPath.GetPackageName().ToString().StartsWith(TEXT("/Script/"));
}

bool MayBeKind(const AActor* Actor)
{
	return !IsNative(Actor->GetClass()->GetClassPathName()) && !Actor->IsA<AController>() && !Actor->IsA<AInfo>()
		&& !Actor->IsA<ALevelScriptActor>();
}

// The editor also holds classes such as SKEL_BP_Grunt_C, which are never spawned.
static bool IsSpawnable(const FTopLevelAssetPath& ClassPath)
{
	return IsNative(ClassPath) || FPaths::GetCleanFilename(ClassPath.GetPackageName().ToString()) == GetShortName(ClassPath);
}

TArray<FKind> ListKinds()
{
	IAssetRegistry& Registry = IAssetRegistry::GetChecked();
#if WITH_EDITOR
	Registry.SearchAllAssets(true);
#endif
	// A controller or a player state comes and goes with its pawn, whose cost then includes it.
	TSet<FTopLevelAssetPath> Classes;
	Registry.GetDerivedClassNames(
		{AActor::StaticClass()->GetClassPathName()},
		{AController::StaticClass()->GetClassPathName(), AInfo::StaticClass()->GetClassPathName()},
		Classes);
	TMap<FString, int32> Namesakes;
	for (const FTopLevelAssetPath& ClassPath : Classes)
	{
		++Namesakes.FindOrAdd(GetShortName(ClassPath));
	}

	TArray<FString> Patterns;
	ClassPatterns.GetValueOnGameThread().ParseIntoArray(Patterns, TEXT("+"));
	TArray<FKind> Kinds;
	for (const FTopLevelAssetPath& ClassPath : Classes)
	{
		const FString Path = ClassPath.ToString(), Name = GetShortName(ClassPath);
		const auto Matches = [&Path](const FString& Pattern) { return Path.MatchesWildcard(Pattern); };
		if (IsSpawnable(ClassPath) && Patterns.ContainsByPredicate(Matches))
		{
			Kinds.Add({ClassPath, KeepText(Namesakes[Name] == 1 ? Name : Path)});
		}
	}
	Kinds.Sort([](const FKind& A, const FKind& B) { return FCStringAnsi::Strcmp(A.Name, B.Name) < 0; });
	UE_CLOG(Kinds.IsEmpty(), LogFrameCost, Error, TEXT("No actor class matches FrameCost.Classes."));
	return Kinds;
}

const char* const TraitNames[] = {
	"components", "ticks", "triangles", "materials", "bones", "emitters", "lights", nullptr};

void AppendTraits(UClass* Class, TArray<double>& Values)
{
	TArray<const UActorComponent*> Parts;
	AActor::GetActorClassDefaultComponents(Class, UActorComponent::StaticClass(), Parts);
	double Ticks = Class->GetDefaultObject<AActor>()->PrimaryActorTick.bCanEverTick;
	double Triangles = 0, Materials = 0, Bones = 0, Emitters = 0, Lights = 0;
	for (const UActorComponent* Part : Parts)
	{
		Ticks += Part->PrimaryComponentTick.bCanEverTick;
		Emitters += Part->IsA<UFXSystemComponent>() ? 1 : 0;
		Lights += Part->IsA<ULightComponentBase>() ? 1 : 0;
		const UMeshComponent* Drawn = Cast<UMeshComponent>(Part);
		Materials += Drawn ? Drawn->GetNumMaterials() : 0;
		const UStaticMeshComponent* Rigid = Cast<UStaticMeshComponent>(Part);
		Triangles += Rigid && Rigid->GetStaticMesh() ? Rigid->GetStaticMesh()->GetNumTriangles(0) : 0;
		const USkeletalMeshComponent* Skinned = Cast<USkeletalMeshComponent>(Part);
		if (const USkeletalMesh* Mesh = Skinned ? Skinned->GetSkeletalMeshAsset() : nullptr)
		{
			const FSkeletalMeshRenderData* Data = Mesh->GetResourceForRendering();
			Triangles += Data && Data->LODRenderData.Num() ? Data->LODRenderData[0].GetTotalFaces() : 0;
			Bones += Mesh->GetRefSkeleton().GetNum();
		}
	}
	Values.Append({double(Parts.Num()), Ticks, Triangles, Materials, Bones, Emitters, Lights});
}
}
