// Stands in for every header of Unreal's that the plugin includes, with the engine's signatures.
// Members that Unreal lacks are marked "For tests".
#pragma once
#include <algorithm>
#include <cassert>
#include <cstring>
#include <filesystem>
#include <fnmatch.h>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <vector>

using int32 = int;
using uint32 = unsigned;
using TCHAR = wchar_t;
enum { INDEX_NONE = -1 };
inline std::string Narrow(const TCHAR* Text) { return std::filesystem::path(Text).string(); }
inline std::wstring Widen(const std::string& Text) { return std::filesystem::path(Text).wstring(); }
#define TEXT(Text) L##Text
#define TCHAR_TO_UTF8(Text) Narrow(Text).c_str()
#define UTF8_TO_TCHAR(Text) Widen(Text).c_str()
#define FRAMECOST_API
#define PLATFORM_WINDOWS 0
#define THIRD_PARTY_INCLUDES_START
#define THIRD_PARTY_INCLUDES_END
#define ensure(Condition) (assert(Condition), true)
#define DECLARE_LOG_CATEGORY_EXTERN(...)
#define DEFINE_LOG_CATEGORY(...)
#define UE_LOG(Category, Level, ...) Log(#Level, __VA_ARGS__)
#define UE_CLOG(Condition, ...) if (Condition) UE_LOG(__VA_ARGS__)
inline void Print(const TCHAR* Text) { fprintf(stderr, " %s", Narrow(Text).c_str()); }
inline void Print(int32 Number) { fprintf(stderr, " %d", Number); }
template <class... A> void Log(const char* Level, A... Parts) { fputs(Level, stderr), (Print(Parts), ...), fputs("\n", stderr); }
inline bool IsInGameThread() { return true; }

// Containers
template <class T> struct TArray : private std::vector<T>
{
	using Base = std::vector<T>;
	using Base::Base, Base::begin, Base::end;
	int32 Num() const { return int32(this->size()); }
	bool IsEmpty() const { return this->empty(); }
	T* GetData() { return this->data(); }
	T& operator[](int32 Index) { return this->at(Index); }
	const T& operator[](int32 Index) const { return this->at(Index); }
	int32 Add(const T& Item) { return this->push_back(Item), Num() - 1; }
	int32 AddUnique(const T& Item) { return Contains(Item) ? std::find(begin(), end(), Item) - begin() : Add(Item); }
	void Append(std::initializer_list<T> Items) { this->insert(end(), Items); }
	void Init(const T& Item, int32 Count) { this->assign(Count, Item); }
	bool Contains(const T& Item) const { return std::find(begin(), end(), Item) != end(); }
	template <class P> bool ContainsByPredicate(P Test) const { return std::any_of(begin(), end(), Test); }
	template <class P> void Sort(P Less) { std::sort(begin(), end(), Less); }
};
template <class T> struct TSet : private std::set<T>
{
	using Base = std::set<T>;
	using Base::Base, Base::begin, Base::end;
	int32 Num() const { return int32(this->size()); }
	void Add(const T& Item) { this->insert(Item); }
	int32 Remove(const T& Item) { return int32(this->erase(Item)); }
	void Reset() { this->clear(); }
	bool Contains(const T& Item) const { return this->count(Item); }
	TArray<T> Array() const { return TArray<T>(begin(), end()); }
};
template <class K, class V> struct TMap : private std::map<K, V>
{
	void Add(const K& Key, const V& Value) { FindOrAdd(Key) = Value; }
	V& FindOrAdd(const K& Key) { return this->try_emplace(Key).first->second; }
	V* Find(const K& Key) { return this->count(Key) ? &this->at(Key) : nullptr; }
	V& operator[](const K& Key) { return this->at(Key); }
};
template <class F> using TFunction = std::function<F>;
template <class T> using TSharedFromThis = std::enable_shared_from_this<T>;
template <class T> struct TSharedPtr : std::shared_ptr<T> { void Reset() { this->reset(); } };
template <class T> TSharedPtr<T> MakeShared() { return {std::make_shared<T>()}; }

struct FString
{
	std::wstring Text; // For tests.
	FString(const TCHAR* In = L"") : Text(In) {}
	FString(std::wstring In) : Text(In) {}
	const TCHAR* operator*() const { return Text.c_str(); }
	auto operator<=>(const FString&) const = default;
	friend FString operator+(const FString& A, const FString& B) { return A.Text + B.Text; }
	bool IsEmpty() const { return Text.empty(); }
	bool StartsWith(const FString& Start) const { return Text.starts_with(Start.Text); }
	void RemoveFromEnd(const FString& End) { Text.resize(Text.size() - Text.ends_with(End.Text) * End.Text.size()); }
	FString TrimStartAndEnd() const { return *this; }
	bool MatchesWildcard(const FString& Pattern) const { return !fnmatch(TCHAR_TO_UTF8(*Pattern), TCHAR_TO_UTF8(**this), 0); }
	void ParseIntoArray(TArray<FString>& Parts, const TCHAR* Separator) const
	{
		std::wistringstream Stream(Text);
		for (std::wstring Part; getline(Stream, Part, *Separator);) Parts.Add(Part);
	}
	static FString Join(const TArray<FString>& Parts, const TCHAR* Separator)
	{
		FString All;
		for (const FString& Part : Parts) All = All.IsEmpty() ? Part : All + Separator + Part;
		return All;
	}
};
struct FName { FString Text; FString ToString() const { return Text; } };
struct FCStringAnsi { static int32 Strcmp(const char* A, const char* B) { return strcmp(A, B); } };

// Delegates
template <class... A> struct TDelegate : std::function<void(A...)>
{
	static TDelegate CreateStatic(void (*Call)(A...)) { return {Call}; }
	template <class F> static TDelegate CreateLambda(F Call) { return {Call}; }
	template <class T, class... P> static TDelegate CreateSP(T* Owner, void (T::*Call)(A..., bool), P... Payload)
	{
		return {[=, Weak = Owner->weak_from_this()](A... Values) { if (!Weak.expired()) (Owner->*Call)(Values..., Payload...); }};
	}
};
template <class... A> struct TMulticastDelegate
{
	using FDelegate = TDelegate<A...>;
	std::multimap<void*, FDelegate> Calls; // For tests.
	template <class T> void AddRaw(T* Owner, void (T::*Call)(A...)) { Calls.emplace(Owner, FDelegate{std::bind_front(Call, Owner)}); }
	template <class T, class... P> void AddSP(T* Owner, P... Rest) { Calls.emplace(Owner, FDelegate::CreateSP(Owner, Rest...)); }
	void RemoveAll(void* Owner) { Calls.erase(Owner); }
	void Broadcast(A... Values) { for (auto& Each : Calls) Each.second(Values...); }
};

// The platform and the console
inline uint32 GGameThreadTime = 3000, GRenderThreadTime = 1500;
inline uint32 RHIGetGPUFrameCycles() { return 2250; }
struct FPlatformTime { static float ToMilliseconds(uint32 Cycles) { return Cycles / 1000.f; } };
struct FPlatformProperties { static const char* IniPlatformName() { return "Linux"; } };
struct FPlatformMisc
{
	static inline int32 ExitCode = -1; // For tests.
	static void RequestExitWithStatus(bool, unsigned char Code) { ExitCode = Code; }
	static FString GetEnvironmentVariable(const TCHAR*) { return {}; }
	static FString GetCPUBrand() { return L"A processor"; }
	static FString GetPrimaryGPUBrand() { return L"A graphics card"; }
};
enum class EBuildConfiguration { Test };
inline const TCHAR* LexToString(EBuildConfiguration) { return L"Test"; }
struct FApp
{
	static EBuildConfiguration GetBuildConfiguration() { return {}; }
	static const TCHAR* GetBuildVersion() { return L"CL-7"; }
};
struct FEngineVersion { static FName Current() { return {L"5.5.0"}; } };
struct FDateTime { static FName Now() { return {L"2025.01.01-12.00.00"}; } };
struct FPaths
{
	using Path = std::filesystem::path;
	static FString ProjectSavedDir() { return L"Saved"; }
	static FString GetPath(const FString& In) { return Path(*In).parent_path().wstring(); }
	static FString GetCleanFilename(const FString& In) { return Path(*In).filename().wstring(); }
	static FString ConvertRelativePathToFull(const FString& Base, const FString& In) { return (Path(*Base) / *In).wstring(); }
};
struct IFileManager
{
	static IFileManager Get() { return {}; }
	FString ConvertToAbsolutePathForExternalAppForWrite(const TCHAR* Path) { return std::filesystem::absolute(Path).wstring(); }
	void MakeDirectory(const TCHAR* Path, bool) { std::filesystem::create_directories(Path); }
};
struct FParse
{
	static bool Value(const TCHAR* Line, const TCHAR* Key, FString& Out)
	{
		const TCHAR* Found = wcsstr(Line, Key);
		return Found && std::wistringstream(Found + wcslen(Key)) >> std::quoted(Out.Text);
	}
};
using FConsoleCommandDelegate = TDelegate<>;
using FConsoleCommandWithArgsDelegate = TDelegate<const TArray<FString>&>;
inline std::map<FString, FConsoleCommandWithArgsDelegate> GCommands; // For tests.
struct FAutoConsoleCommand
{
	FAutoConsoleCommand(const TCHAR* Name, const TCHAR*, FConsoleCommandWithArgsDelegate Call) { GCommands[Name] = Call; }
	FAutoConsoleCommand(const TCHAR* Name, const TCHAR*, FConsoleCommandDelegate Call) { GCommands[Name] = {[=](auto) { Call(); }}; }
};
template <class T> struct TAutoConsoleVariable
{
	T Value; // For tests.
	TAutoConsoleVariable(const TCHAR* Name, T Default, const TCHAR*) : Value(Default) { GCommands[Name] = {[this](auto Words) { Value = Words[0]; }}; }
	T GetValueOnGameThread() const { return Value; }
};
struct IModuleInterface { virtual void StartupModule() = 0; virtual void ShutdownModule() = 0; };
#define IMPLEMENT_MODULE(Class, Name) IModuleInterface& GetModule() { static Class Module; return Module; }

#define CSV_DECLARE_CATEGORY_MODULE_EXTERN(...)
#define CSV_DEFINE_CATEGORY_MODULE(...)
#define CSV_CATEGORY_INDEX(Name) 1
enum class ECsvCustomStatOp { Set };
struct FCsvProfiler
{
	// For tests. Like the engine, it keeps only a name's address, and reads it later.
	static inline std::vector<std::pair<const char*, int32>> Stats;
	static inline bool bCapturing = false;
	static FCsvProfiler* Get() { static FCsvProfiler Profiler; return &Profiler; }
	bool IsCapturing() { return bCapturing; }
	static void RecordCustomStat(const char* Name, uint32, int32 Value, ECsvCustomStatOp) { Stats.emplace_back(Name, Value); }
};

// Objects
struct FTopLevelAssetPath
{
	FString Package, Asset; // For tests.
	auto operator<=>(const FTopLevelAssetPath&) const = default;
	FName GetPackageName() const { return {Package}; }
	FName GetAssetName() const { return {Asset}; }
	FString ToString() const { return Package + L"." + Asset; }
};
struct UObject
{
	bool bDestroyed = false; // For tests.
	virtual ~UObject() {}
	template <class T> bool IsA() const { return dynamic_cast<const T*>(this); }
};
inline bool IsValid(const UObject* Object) { return Object && !Object->bDestroyed; }
template <class T> T* Cast(UObject* Object) { return dynamic_cast<T*>(Object); }
template <class T> const T* Cast(const UObject* Object) { return dynamic_cast<const T*>(Object); }
template <class T> struct TWeakObjectPtr
{
	T* Object = nullptr; // For tests.
	void operator=(T* In) { Object = In; }
	T* Get() const { return Object; }
	T* operator->() const { return Object; }
	bool IsValid() const { return Object; }
};
struct FObjectKey
{
	const UObject* Object; // For tests.
	FObjectKey(const UObject* In) : Object(In) {}
	auto operator<=>(const FObjectKey&) const = default;
	UObject* ResolveObjectPtr() const { return IsValid(Object) ? const_cast<UObject*>(Object) : nullptr; }
};

class UClass;
struct FTickFunction { bool bCanEverTick = false; };
struct UActorComponent : UObject { FTickFunction PrimaryComponentTick; static UClass* StaticClass() { return nullptr; } };
struct UFXSystemComponent : UActorComponent {};
struct ULightComponentBase : UActorComponent {};
struct UMeshComponent : UActorComponent { int32 GetNumMaterials() const { return 2; } };
struct UStaticMesh { int32 GetNumTriangles(int32) const { return 120; } };
struct UStaticMeshComponent : UMeshComponent { UStaticMesh* Mesh = nullptr; UStaticMesh* GetStaticMesh() const { return Mesh; } };
struct FSkeletalMeshLODRenderData { int32 GetTotalFaces() const { return 5000; } };
struct FSkeletalMeshRenderData { TArray<FSkeletalMeshLODRenderData> LODRenderData = {{}, {}}; };
struct FReferenceSkeleton { int32 GetNum() const { return 60; } };
struct USkeletalMesh
{
	FSkeletalMeshRenderData* GetResourceForRendering() const { static FSkeletalMeshRenderData Data; return &Data; }
	FReferenceSkeleton GetRefSkeleton() const { return {}; }
};
struct USkeletalMeshComponent : UMeshComponent { USkeletalMesh* GetSkeletalMeshAsset() const { static USkeletalMesh Mesh; return &Mesh; } };

class UClass : public UObject
{
public:
	// For tests.
	static inline TArray<UClass*> All;
	FTopLevelAssetPath Path;
	UClass* Parent;
	TArray<const UActorComponent*> Parts;
	UClass(FTopLevelAssetPath InPath, UClass* InParent) : Path(InPath), Parent(InParent) { All.Add(this); }

	FTopLevelAssetPath GetClassPathName() const { return Path; }
	template <class T> T* GetDefaultObject() { static T Default; return &Default; }
};
template <class T> UClass* LoadClass(UObject*, const TCHAR* Path)
{
	for (UClass* Class : UClass::All) if (Class->Path.ToString() == Path) return Class;
	return nullptr;
}
struct IAssetRegistry
{
	static IAssetRegistry& GetChecked() { static IAssetRegistry Registry; return Registry; }
	void SearchAllAssets(bool) {}
	void GetDerivedClassNames(const TArray<FTopLevelAssetPath>& Bases, const TSet<FTopLevelAssetPath>& Excluded, TSet<FTopLevelAssetPath>& Out) const
	{
		for (UClass* Class : UClass::All)
			for (UClass* Base = Class; Base && !Excluded.Contains(Base->Path); Base = Base->Parent)
				if (Bases.Contains(Base->Path)) Out.Add(Class->Path);
	}
};

// The world
class UWorld;
class AActor : public UObject
{
public:
	UClass* Class = nullptr; // For tests.
	UWorld* World = nullptr; // For tests.
	FTickFunction PrimaryActorTick;
	static UClass* StaticClass() { static UClass Own({L"/Script/Engine", L"Actor"}, nullptr); return &Own; }
	static void GetActorClassDefaultComponents(UClass* In, UClass*, TArray<const UActorComponent*>& Out) { Out = In->Parts; }
	UClass* GetClass() const { return Class; }
	UWorld* GetWorld() const { return World; }
	void Destroy();
};
struct APawn : AActor { void SpawnDefaultController() {} };
struct ALevelScriptActor : AActor {};
struct AController : AActor { static UClass* StaticClass() { static UClass Own({L"/Script/Engine", L"Controller"}, AActor::StaticClass()); return &Own; } };
struct AInfo : AActor { static UClass* StaticClass() { static UClass Own({L"/Script/Engine", L"Info"}, AActor::StaticClass()); return &Own; } };
class ULevel { public: TArray<AActor*> Actors; };
struct FVector2D {};
struct FVector { FVector(FVector2D, double) {} };
struct FRotator;
struct FMath { static FVector2D RandPointInCircle(float) { return {}; } };
enum class ESpawnActorCollisionHandlingMethod { AdjustIfPossibleButAlwaysSpawn };
struct FActorSpawnParameters { ESpawnActorCollisionHandlingMethod SpawnCollisionHandlingOverride; };
using FOnActorSpawned = TMulticastDelegate<AActor*>;
using FOnActorDestroyed = TMulticastDelegate<AActor*>;
class UWorld
{
public:
	// For tests.
	bool bIsGame = true, bIsPaused = false;
	FString Name = L"Arena";
	std::vector<std::unique_ptr<AActor>> Actors;
	FOnActorSpawned Spawned, Destroyed;

	static FString RemovePIEPrefix(const FString& Source) { return Source; }
	FString GetMapName() const { return Name; }
	bool IsPaused() const { return bIsPaused; }
	bool IsGameWorld() const { return bIsGame; }
	void AddOnActorSpawnedHandler(const FOnActorSpawned::FDelegate& Call) { Spawned.Calls.emplace(this, Call); }
	void AddOnActorDestroyedHandler(const FOnActorDestroyed::FDelegate& Call) { Destroyed.Calls.emplace(this, Call); }
	AActor* SpawnActor(UClass* Class, const FVector* = nullptr, const FRotator* = nullptr, const FActorSpawnParameters& = {})
	{
		AActor* Actor = Actors.emplace_back(new APawn).get();
		Actor->Class = Class, Actor->World = this;
		return Spawned.Broadcast(Actor), Actor;
	}
};
inline void AActor::Destroy() { World->Destroyed.Broadcast(this), bDestroyed = true; }
template <class T> struct TActorIterator
{
	UWorld* World;
	size_t Index = 0;
	explicit TActorIterator(UWorld* In) : World(In) {}
	explicit operator bool() const { return Index < World->Actors.size(); }
	void operator++() { ++Index; }
	T* operator*() const { return World->Actors[Index].get(); }
};
struct FWorldContext { UWorld* Current; UWorld* World() const { return Current; } };
struct UEngine { TArray<FWorldContext> Contexts; const TArray<FWorldContext>& GetWorldContexts() const { return Contexts; } };
inline UEngine* GEngine;
enum ELevelTick { LEVELTICK_All };
struct FWorldDelegates
{
	static inline TMulticastDelegate<ULevel*, UWorld*> LevelAddedToWorld, LevelRemovedFromWorld;
	static inline TMulticastDelegate<UWorld*, ELevelTick, float> OnWorldPreActorTick, OnWorldPostActorTick;
};
struct FCoreDelegates { static inline TMulticastDelegate<> OnEndFrame; };
struct FCoreUObjectDelegates
{
	static TMulticastDelegate<>& GetPreGarbageCollectDelegate() { static TMulticastDelegate<> Calls; return Calls; }
	static TMulticastDelegate<>& GetPostGarbageCollect() { static TMulticastDelegate<> Calls; return Calls; }
};
