#include "FrameCostCounter.h"

#include "Engine/Engine.h"
#include "Engine/Level.h"
#include "Engine/World.h"
#include "EngineUtils.h"
#include "FrameCostRecorder.h"
#include "GameFramework/Pawn.h"

namespace FrameCost
{
TFunction<void(UWorld*, UClass*)> SpawnForSchedule = [](UWorld* World, UClass* Class)
{
	// Far enough apart that hundreds do not collide, and high enough to stand on a floor at zero.
	const float RadiusCm = 5000, HeightCm = 100;
	const FVector Place(FMath::RandPointInCircle(RadiusCm), HeightCm);
	FActorSpawnParameters Options;
	Options.SpawnCollisionHandlingOverride = ESpawnActorCollisionHandlingMethod::AdjustIfPossibleButAlwaysSpawn;
	// By default, only pawns that were placed in the level get their AI.
	if (APawn* Pawn = Cast<APawn>(World->SpawnActor(Class, &Place, nullptr, Options)))
	{
		Pawn->SpawnDefaultController();
	}
};

static UWorld* FindGameWorld()
{
	for (const FWorldContext& Context : GEngine->GetWorldContexts())
	{
		if (Context.World() && Context.World()->IsGameWorld())
		{
			return Context.World();
		}
	}
	return nullptr;
}

FCounter::FCounter() : Kinds(ListKinds())
{
	for (int32 Kind = 0; Kind < Kinds.Num(); ++Kind)
	{
		KindOfClass.Add(Kinds[Kind].ClassPath, Kind);
	}
}

// The engine drops these bindings by itself when the counter or the world is gone.
void FCounter::FollowGameWorld()
{
	if (!bFollowsLevels)
	{
		FWorldDelegates::LevelAddedToWorld.AddSP(this, &FCounter::OnLevelChanged, true);
		FWorldDelegates::LevelRemovedFromWorld.AddSP(this, &FCounter::OnLevelChanged, false);
		bFollowsLevels = true;
	}
	UWorld* Played = FindGameWorld();
	if (Played && Played == World.Get())
	{
		return;
	}
	World = Played;
	Counts.Init(0, Kinds.Num());
	Live.Init({}, Kinds.Num());
	Leaving.Reset();
	if (Played)
	{
		MarkMap();
		Played->AddOnActorSpawnedHandler(FOnActorSpawned::FDelegate::CreateSP(this, &FCounter::OnActorChanged, true));
		Played->AddOnActorDestroyedHandler(FOnActorDestroyed::FDelegate::CreateSP(this, &FCounter::OnActorChanged, false));
		for (TActorIterator<AActor> Actor(Played); Actor; ++Actor)
		{
			SetCounted(*Actor, true);
		}
	}
}

void FCounter::MarkMap() const
{
	if (World.IsValid())
	{
		Event(TEXT("map=") + UWorld::RemovePIEPrefix(World->GetMapName()));
	}
}

bool FCounter::IsPaused() const
{
	return World.IsValid() && World->IsPaused();
}

void FCounter::EndFrame()
{
	for (int32 Kind = 0; Leaving.Num() && Kind < Kinds.Num(); ++Kind)
	{
		Counts[Kind] = Live[Kind].Num();
	}
	Leaving.Reset();
}

// INDEX_NONE for a class with no column. Such a Blueprint class is named once in the log.
int32 FCounter::FindKind(const AActor* Actor)
{
	const FTopLevelAssetPath ClassPath = Actor->GetClass()->GetClassPathName();
	if (const int32* Kind = KindOfClass.Find(ClassPath))
	{
		return *Kind;
	}
	UE_CLOG(MayBeKind(Actor), LogFrameCost, Warning,
		TEXT("%s is not counted: FrameCost.Classes leaves it out, or its plugin came after the start."),
		*ClassPath.ToString());
	KindOfClass.Add(ClassPath, INDEX_NONE);
	return INDEX_NONE;
}

void FCounter::SetCounted(const AActor* Actor, bool bCounted)
{
	const int32 Kind = Actor ? FindKind(Actor) : INDEX_NONE;
	if (Kind == INDEX_NONE)
	{
		return;
	}
	const FObjectKey Key(Actor);
	// An actor that destroys itself in BeginPlay may be announced as spawned afterwards.
	if (bCounted && IsValid(Actor) && Actor->GetWorld() == World.Get() && !Pooled.Contains(Key))
	{
		if (!Live[Kind].Contains(Key) && !Leaving.Remove(Key))
		{
			++Counts[Kind];
		}
		Live[Kind].Add(Key);
	}
	else if (Live[Kind].Remove(Key))
	{
		Leaving.Add(Key);
	}
}

void FCounter::OnLevelChanged(ULevel* Level, UWorld* InWorld, bool bCounted)
{
	// No level stands for all of them, when the whole world ends.
	if (Level && InWorld == World.Get())
	{
		for (const AActor* Actor : Level->Actors)
		{
			SetCounted(Actor, bCounted);
		}
	}
}

void FCounter::SetCount(int32 Kind, int32 Wanted)
{
	for (const FObjectKey& Key : Live[Kind].Array())
	{
		AActor* Actor = Cast<AActor>(Key.ResolveObjectPtr());
		if (Actor && Live[Kind].Num() > Wanted)
		{
			Actor->Destroy();
		}
	}
	UClass* Class = World.IsValid() && Live[Kind].Num() < Wanted ? Kinds[Kind].Load() : nullptr;
	for (int32 Missing = Wanted - Live[Kind].Num(); Class && Missing > 0; --Missing)
	{
		SpawnForSchedule(World.Get(), Class);
	}
	UE_CLOG(Live[Kind].Num() != Wanted, LogFrameCost, Warning, TEXT("The schedule asks for %d of %s, and there are %d."),
		Wanted, *Kinds[Kind].ClassPath.ToString(), Live[Kind].Num());
}
}
