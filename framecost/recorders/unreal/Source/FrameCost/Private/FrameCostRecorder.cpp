// Joins the engine's frames and console commands to framecost.h, which writes the files.
#include "FrameCostRecorder.h"

#include "DynamicRHI.h"
#include "Engine/World.h"
#include "FrameCostCounter.h"
#include "HAL/FileManager.h"
#include "HAL/IConsoleManager.h"
#include "Misc/App.h"
#include "Misc/CoreDelegates.h"
#include "Misc/DateTime.h"
#include "Misc/EngineVersion.h"
#include "Misc/Parse.h"
#include "Misc/Paths.h"
#include "Modules/ModuleManager.h"
#include "RenderTimer.h"
#include "UObject/UObjectGlobals.h"

#if PLATFORM_WINDOWS
#include "Windows/AllowWindowsPlatformTypes.h"
#endif
THIRD_PARTY_INCLUDES_START
#define FRAMECOST_IMPLEMENTATION
#include "framecost.h"
THIRD_PARTY_INCLUDES_END
#if PLATFORM_WINDOWS
#include "Windows/HideWindowsPlatformTypes.h"
#endif

CSV_DEFINE_CATEGORY_MODULE(FRAMECOST_API, FrameCost, true);

namespace FrameCost
{
enum EOwnTimer { GameThreadTimer, RenderThreadTimer, GpuTimer, TicksTimer, GarbageTimer };

static framecost Recorder;
static TSharedPtr<FCounter> Counter;
static int32 TimersAtStart = 0;
static bool bQuitAtEnd = false;

// In a function, since other files may add timers before this one's statics are made.
static TArray<const char*>& GetTimerNames()
{
	static TArray<const char*> Names = {"game", "render", "gpu", "ticks", "gc"};
	return Names;
}

int32 AddTimer(const TCHAR* Name)
{
	return GetTimerNames().AddUnique(KeepText(Name));
}

FScopedTimer::FScopedTimer(int32 InTimer) : Timer(InTimer)
{
	if (Recorder.state && ensure(IsInGameThread() && Timer < TimersAtStart))
	{
		framecost_begin(&Recorder, Timer);
	}
}

FScopedTimer::~FScopedTimer()
{
	if (IsInGameThread() && Timer < TimersAtStart)
	{
		framecost_end(&Recorder, Timer);
	}
}

void Event(const FString& Text)
{
	framecost_event(&Recorder, TCHAR_TO_UTF8(*Text));
}

void SetPooled(const AActor* Actor, bool bPooled)
{
	FCounter::Pooled.Remove(FObjectKey(Actor));
	if (bPooled)
	{
		FCounter::Pooled.Add(FObjectKey(Actor));
	}
	if (Counter)
	{
		Counter->SetCounted(Actor, !bPooled);
	}
}

// The absolute path that the argument KEY=PATH names within the Saved folder. Its own folder is made.
static const char* GetPath(const TArray<FString>& Arguments, const TCHAR* Key, FString Path)
{
	if (!FParse::Value(*FString::Join(Arguments, TEXT(" ")), Key, Path) && Path.IsEmpty())
	{
		return nullptr;
	}
	const FString Saved = IFileManager::Get().ConvertToAbsolutePathForExternalAppForWrite(*FPaths::ProjectSavedDir());
	Path = FPaths::ConvertRelativePathToFull(Saved, Path);
	IFileManager::Get().MakeDirectory(*FPaths::GetPath(Path), true);
	return KeepText(Path);
}

static void Stop()
{
	const bool bSucceeded = framecost_stop(&Recorder) && Counter && !Counter->Kinds.IsEmpty();
	UE_CLOG(Recorder.error[0] != 0, LogFrameCost, Error, TEXT("%s"), UTF8_TO_TCHAR(Recorder.error));
	if (bQuitAtEnd)
	{
		FPlatformMisc::RequestExitWithStatus(false, bSucceeded ? 0 : 2);
	}
	Recorder = {};
	bQuitAtEnd = false;
}

static void Start(const TArray<FString>& Arguments)
{
	if (Recorder.state)
	{
		UE_LOG(LogFrameCost, Error, TEXT("Already recording. Run FrameCost.Stop first."));
		return;
	}
	Counter = MakeShared<FCounter>();
	Counter->FollowGameWorld();
	TArray<const char*> Kinds, Timers = GetTimerNames();
	for (const FKind& Kind : Counter->Kinds)
	{
		Kinds.Add(Kind.Name);
	}
	TimersAtStart = Timers.Num();
	Kinds.Add(nullptr);
	Timers.Add(nullptr);
	const FString Build = FPlatformMisc::GetEnvironmentVariable(TEXT("FRAMECOST_BUILD"));
	const char* const Metadata[] = {
		"platform", FPlatformProperties::IniPlatformName(),
		"config", KeepText(LexToString(FApp::GetBuildConfiguration())),
		"build", KeepText(Build.IsEmpty() ? FApp::GetBuildVersion() : *Build),
		"engine", KeepText(TEXT("Unreal ") + FEngineVersion::Current().ToString()),
		"cpu", KeepText(FPlatformMisc::GetCPUBrand().TrimStartAndEnd()),
		"gpu", KeepText(FPlatformMisc::GetPrimaryGPUBrand()),
		"editor", WITH_EDITOR ? "1" : "",
		nullptr};
	Recorder.kinds = Kinds.GetData();
	Recorder.timers = Timers.GetData();
	Recorder.metadata = Metadata;
	Recorder.schedule = GetPath(Arguments, TEXT("Schedule="), FString());
	Recorder.set_count = [](void*, int Kind, int Count) { Counter->SetCount(Kind, Count); };
	bQuitAtEnd = Arguments.Contains(TEXT("Quit"));
	const char* Path = GetPath(Arguments, TEXT("File="), TEXT("FrameCost/") + FDateTime::Now().ToString() + TEXT(".csv"));
	if (!Counter->Kinds.IsEmpty() && framecost_start(&Recorder, Path))
	{
		UE_LOG(LogFrameCost, Display, TEXT("Recording to %s"), UTF8_TO_TCHAR(Path));
		Counter->MarkMap();
	}
	else
	{
		Stop();
	}
}

static void WriteCatalogue(const TArray<FString>& Arguments)
{
	TArray<const char*> Names, Folders;
	TArray<double> Values;
	for (const FKind& Kind : ListKinds())
	{
		if (UClass* Class = Kind.Load())
		{
			Names.Add(Kind.Name);
			Folders.Add(KeepText(FPaths::GetPath(Kind.ClassPath.GetPackageName().ToString())));
			AppendTraits(Class, Values);
		}
	}
	Names.Add(nullptr);
	framecost Writer = {};
	Writer.kinds = Names.GetData();
	const char* Path = GetPath(Arguments, TEXT("File="), TEXT("catalogue.csv"));
	if (framecost_write_catalogue(&Writer, Path, Folders.GetData(), TraitNames, Values.GetData()))
	{
		UE_LOG(LogFrameCost, Display, TEXT("Wrote %s"), UTF8_TO_TCHAR(Path));
	}
	else
	{
		UE_LOG(LogFrameCost, Error, TEXT("%s"), UTF8_TO_TCHAR(Writer.error));
	}
}

static FAutoConsoleCommand StartCommand(
	TEXT("FrameCost.Start"),
	TEXT("Records a capture. It takes File=PATH, Schedule=PATH, and Quit to exit when it ends."),
	FConsoleCommandWithArgsDelegate::CreateStatic(&Start));
static FAutoConsoleCommand StopCommand(
	TEXT("FrameCost.Stop"),
	TEXT("Ends the capture."),
	FConsoleCommandDelegate::CreateStatic(&Stop));
static FAutoConsoleCommand EventCommand(
	TEXT("FrameCost.Event"),
	TEXT("Marks this frame with the text that follows."),
	FConsoleCommandWithArgsDelegate::CreateLambda([](const TArray<FString>& Words) { Event(FString::Join(Words, TEXT(" "))); }));
static FAutoConsoleCommand CatalogueCommand(
	TEXT("FrameCost.Catalogue"),
	TEXT("Loads each counted class, and writes its traits for 'fit --assets'. It takes File=PATH."),
	FConsoleCommandWithArgsDelegate::CreateStatic(&WriteCatalogue));

class FRecorderModule : public IModuleInterface
{
public:
	virtual void StartupModule() override
	{
		FCoreDelegates::OnEndFrame.AddRaw(this, &FRecorderModule::OnEndFrame);
		FWorldDelegates::OnWorldPreActorTick.AddRaw(this, &FRecorderModule::OnTicksBegin);
		FWorldDelegates::OnWorldPostActorTick.AddRaw(this, &FRecorderModule::OnTicksEnd);
		FCoreUObjectDelegates::GetPreGarbageCollectDelegate().AddRaw(this, &FRecorderModule::OnGarbageBegin);
		FCoreUObjectDelegates::GetPostGarbageCollect().AddRaw(this, &FRecorderModule::OnGarbageEnd);
	}

	virtual void ShutdownModule() override
	{
		FCoreDelegates::OnEndFrame.RemoveAll(this);
		FWorldDelegates::OnWorldPreActorTick.RemoveAll(this);
		FWorldDelegates::OnWorldPostActorTick.RemoveAll(this);
		FCoreUObjectDelegates::GetPreGarbageCollectDelegate().RemoveAll(this);
		FCoreUObjectDelegates::GetPostGarbageCollect().RemoveAll(this);
		Stop();
		Counter.Reset();
	}

private:
	void OnGarbageBegin() { framecost_begin(&Recorder, GarbageTimer); }
	void OnGarbageEnd() { framecost_end(&Recorder, GarbageTimer); }
	void OnTicksBegin(UWorld*, ELevelTick, float) { framecost_begin(&Recorder, TicksTimer); }

	void OnTicksEnd(UWorld*, ELevelTick, float)
	{
		framecost_end(&Recorder, TicksTimer);
#if CSV_PROFILER
		if (FCsvProfiler::Get()->IsCapturing())
		{
			SendCountsToProfiler();
			return;
		}
#endif
		if (!Recorder.state)
		{
			Counter.Reset();
		}
	}

#if CSV_PROFILER
	static void SendCountsToProfiler()
	{
		if (!Counter)
		{
			Counter = MakeShared<FCounter>();
		}
		Counter->FollowGameWorld();
		for (int32 Kind = 0; Kind < Counter->Kinds.Num(); ++Kind)
		{
			// Not by FName, which splits the number off BP_Enemy_2 and trips an ensure.
			if (const int32 Count = Counter->Counts[Kind])
			{
				FCsvProfiler::RecordCustomStat(
					Counter->Kinds[Kind].Name, CSV_CATEGORY_INDEX(FrameCost), Count, ECsvCustomStatOp::Set);
			}
		}
	}
#endif

	void OnEndFrame()
	{
		if (Recorder.state)
		{
			RecordFrame();
		}
		if (Counter)
		{
			Counter->EndFrame();
		}
	}

	static void RecordFrame()
	{
		Counter->FollowGameWorld();
		Recorder.paused = Counter->IsPaused();
		framecost_add(&Recorder, GameThreadTimer, FPlatformTime::ToMilliseconds(GGameThreadTime));
		framecost_add(&Recorder, RenderThreadTimer, FPlatformTime::ToMilliseconds(GRenderThreadTime));
		framecost_add(&Recorder, GpuTimer, FPlatformTime::ToMilliseconds(RHIGetGPUFrameCycles()));
		if (!framecost_frame(&Recorder, Counter->Counts.GetData()))
		{
			Stop();
		}
	}
};
}

IMPLEMENT_MODULE(FrameCost::FRecorderModule, FrameCost)
