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
	if (Played)
	{
		Played->AddOnActorSpawnedHandler(FOnActorSpawned::FDelegate::CreateSP(this, &FCounter::OnActorChanged, true));
		Played->AddOnActorDestroyedHandler(FOnActorDestroyed::FDelegate::CreateSP(this, &FCounter::OnActorChanged, false));
		for (TActorIterator<AActor> Actor(Played); Actor; ++Actor)
		{
			SetCounted(*Actor, true);
		}
	}
}

void FCounter::SetCounted(const AActor* Actor, bool bCounted)
{
	const int32* Kind = Actor ? KindOfClass.Find(Actor->GetClass()->GetClassPathName()) : nullptr;
	if (!Kind)
	{
		return;
	}
	const FObjectKey Key(Actor);
	// An actor that destroys itself in BeginPlay may be announced as spawned afterwards.
	if (bCounted && IsValid(Actor) && Actor->GetWorld() == World.Get() && !Pooled.Contains(Key))
	{
		Live[*Kind].Add(Key);
	}
	else
	{
		Live[*Kind].Remove(Key);
	}
	Counts[*Kind] = Live[*Kind].Num();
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
		if (Actor && Counts[Kind] > Wanted)
		{
			Actor->Destroy();
		}
	}
	UClass* Class = World.IsValid() && Counts[Kind] < Wanted ? Kinds[Kind].Load() : nullptr;
	for (int32 Missing = Wanted - Counts[Kind]; Class && Missing > 0; --Missing)
	{
		SpawnForSchedule(World.Get(), Class);
	}
	UE_CLOG(Counts[Kind] != Wanted, LogFrameCost, Warning, TEXT("The schedule asks for %d of %s, and there are %d."),
		Wanted, *Kinds[Kind].ClassPath.ToString(), Counts[Kind]);
}
}
