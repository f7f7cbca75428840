// A simulated Unreal game. Each argument is a console command, or one of the commands below.
#include "FrameCostRecorder.h"

IModuleInterface& GetModule();
static const int32 AiTimer = FrameCost::AddTimer(TEXT("ai"));

int main(int Count, char** Arguments)
{
	UClass* Actor = AActor::StaticClass();
	UClass Enemy({L"/Game/Enemies/BP_Enemy", L"BP_Enemy_C"}, Actor);
	UClass Second({L"/Game/Enemies/BP_Enemy_2", L"BP_Enemy_2_C"}, &Enemy);
	UClass Feature({L"/Shooter/BP_Turret", L"BP_Turret_C"}, Actor);
	UClass Others[] = {
		{{L"/Game/Enemies/BP_Enemy", L"SKEL_BP_Enemy_C"}, Actor},
		{{L"/Game/Enemies/BP_Brain", L"BP_Brain_C"}, AController::StaticClass()},
		{{L"/Game/A/BP_Door", L"BP_Door_C"}, Actor},
		{{L"/Game/B/BP_Door", L"BP_Door_C"}, Actor},
		{{L"/Script/MyGame", L"Drone"}, Actor}};
	UStaticMesh Mesh;
	UStaticMeshComponent Gun, Empty;
	USkeletalMeshComponent Body;
	ULightComponentBase Torch;
	Gun.Mesh = &Mesh;
	Body.PrimaryComponentTick.bCanEverTick = true;
	Second.Parts = {&Gun, &Empty, &Body, &Torch};

	UWorld Editor, Maps[2], *World = Maps;
	Editor.bIsGame = false;
	Maps[1].Name = L"Cave";
	Editor.SpawnActor(&Enemy);
	UEngine Engine = {{{&Editor}, {World}}};
	GEngine = &Engine;
	AActor Placed;
	Placed.Class = &Enemy, Placed.World = World;
	ULevel Cell = {{&Placed, nullptr}};

	const auto Add = [](const TCHAR* Name, std::function<void()> Call) { GCommands[Name] = {[=](auto) { Call(); }}; };
	Add(L"spawn", [&] { World->SpawnActor(&Second); });
	Add(L"feature", [&] { World->SpawnActor(&Feature); });
	Add(L"pause", [&] { World->bIsPaused = !World->bIsPaused; });
	Add(L"destroy", [&] { World->Actors.back()->Destroy(); });
	Add(L"announce", [&] { World->Spawned.Broadcast(World->Actors.back().get()); });
	Add(L"pool", [&] { FrameCost::SetPooled(World->Actors.back().get(), true); });
	Add(L"stream-in", [&] { FWorldDelegates::LevelAddedToWorld.Broadcast(&Cell, World); });
	Add(L"stream-out", [&] { FWorldDelegates::LevelRemovedFromWorld.Broadcast(&Cell, World); });
	Add(L"travel", [&] { FWorldDelegates::LevelRemovedFromWorld.Broadcast(nullptr, World), Engine.Contexts[1] = {++World}; });
	Add(L"csvprofile", [] { FCsvProfiler::bCapturing = !FCsvProfiler::bCapturing; });
	Add(L"frame", [&]
	{
		FWorldDelegates::OnWorldPreActorTick.Broadcast(World, LEVELTICK_All, 0);
		{
			FrameCost::FScopedTimer Timer(AiTimer);
			const timespec Millisecond = {0, 1000000};
			nanosleep(&Millisecond, nullptr);
		}
		FWorldDelegates::OnWorldPostActorTick.Broadcast(World, LEVELTICK_All, 0);
		FCoreDelegates::OnEndFrame.Broadcast();
	});

	GetModule().StartupModule();
	for (int Index = 1; Index < Count && FPlatformMisc::ExitCode < 0; ++Index)
	{
		TArray<FString> Words;
		FString(Widen(Arguments[Index])).ParseIntoArray(Words, L" ");
		GCommands.at(Words[0])(TArray<FString>(Words.begin() + 1, Words.end()));
	}
	GetModule().ShutdownModule();
	for (const auto& Stat : FCsvProfiler::Stats) printf("%s=%d\n", Stat.first, Stat.second);
	return FPlatformMisc::ExitCode < 0 ? 7 : FPlatformMisc::ExitCode;
}
