// The actor classes that are counted, and the traits of each.
#pragma once

#include "CoreMinimal.h"
#include "UObject/TopLevelAssetPath.h"

class AActor;

DECLARE_LOG_CATEGORY_EXTERN(LogFrameCost, Log, All);

namespace FrameCost
{
struct FKind
{
	FTopLevelAssetPath ClassPath;
	const char* Name;

	/** Null, after a logged error, if the class cannot be loaded. */
	UClass* Load() const;
};

/** A UTF-8 copy that is never freed, since the CSV Profiler knows a stat by its name's address. */
const char* KeepText(const FString& Text);

/** The classes that FrameCost.Classes chooses, whether loaded or not. */
TArray<FKind> ListKinds();

/** Whether an actor is a Blueprint of the sort that has a column by default. */
bool MayBeKind(const AActor* Actor);

/** The names of the traits, ending with null. */
extern const char* const TraitNames[];

/** Appends a value for each of them, from the class's default components. */
void AppendTraits(UClass* Class, TArray<double>& Values);
}
