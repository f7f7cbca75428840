#pragma once

#include "CoreMinimal.h"
#include "FrameCostKinds.h"
#include "UObject/ObjectKey.h"
#include "UObject/WeakObjectPtrTemplates.h"

class AActor;
class ULevel;
class UWorld;

namespace FrameCost
{
/** Counts the played world's actors by class. It walks a world once, and then follows its events. */
class FCounter : public TSharedFromThis<FCounter>
{
public:
	const TArray<FKind> Kinds;
	/** The actors that were alive at any time in this frame: one ticks in its first and in its last. */
	TArray<int32> Counts;
	/** Outlives any counter, since a game fills its pools before a recording starts. */
	static inline TSet<FObjectKey> Pooled;

	FCounter();
	/** Call before reading the counts: the game may have loaded another map. */
	void FollowGameWorld();
	/** Takes the actors that left in this frame out of the counts. */
	void EndFrame();
	bool IsPaused() const;
	/** Logs the world's name as an event, at which `fit` lets the overhead change. */
	void MarkMap() const;
	void SetCounted(const AActor* Actor, bool bCounted);
	/** Spawns or destroys actors of one kind. */
	void SetCount(int32 Kind, int32 Wanted);

private:
	int32 FindKind(const AActor* Actor);
	void OnActorChanged(AActor* Actor, bool bCounted) { SetCounted(Actor, bCounted); }
	void OnLevelChanged(ULevel* Level, UWorld* InWorld, bool bCounted);

	TMap<FTopLevelAssetPath, int32> KindOfClass;
	// Sets, since an actor can be announced both by itself and with its level.
	TArray<TSet<FObjectKey>> Live;
	TSet<FObjectKey> Leaving;
	TWeakObjectPtr<UWorld> World;
	bool bFollowsLevels = false;
};
}
