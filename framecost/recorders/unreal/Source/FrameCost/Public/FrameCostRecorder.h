// What a game may tell the recorder. None of it is needed to count Blueprint classes: the console
// command FrameCost.Start does that. Make all calls on the game thread.
#pragma once

#include "CoreMinimal.h"
#include "ProfilingDebugging/CsvProfiler.h"

class AActor;
class UClass;
class UWorld;

CSV_DECLARE_CATEGORY_MODULE_EXTERN(FRAMECOST_API, FrameCost);

namespace FrameCost
{
/** Gives later recordings a column NAME_ms. Keep the result in a static at file scope. */
FRAMECOST_API int32 AddTimer(const TCHAR* Name);

/** Adds the time of its scope to one of those timers. Nested scopes count once. */
class FRAMECOST_API FScopedTimer
{
public:
	explicit FScopedTimer(int32 InTimer);
	~FScopedTimer();

private:
	int32 Timer;
};

/** Marks the running frame, as with "autosave". */
FRAMECOST_API void Event(const FString& Text);

/** Keeps an actor out of the counts while it waits in a pool. */
FRAMECOST_API void SetPooled(const AActor* Actor, bool bPooled);

/** Spawns one actor for a schedule. By default it does so at random, near the world's origin. */
extern FRAMECOST_API TFunction<void(UWorld*, UClass*)> SpawnForSchedule;
}
