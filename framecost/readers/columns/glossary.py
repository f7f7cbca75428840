"""Puts the usual terms of a performance log into English, so that one set of rules reads all names.

It holds German, Spanish, Portuguese, French, Italian, Polish, Dutch, Turkish, Indonesian, Russian,
Japanese, Chinese and Korean. A word that may as well name a thing, as `Bilder` may, is left out.
"""

import re
import unicodedata
from functools import cache

_TERMS = {
    # Units
    "ms": "milisaniye milidetik millisekunden milisegundos milissegundos millisecondes "
    "millisecondi мс мсек миллисекунд миллисекунды ミリ秒 毫秒 밀리초",
    "us": "mikrosekunden microsegundos microssegundos microsecondes microsecondi мкс микросекунд "
    "микросекунды マイクロ秒 微秒 마이크로초",
    "ns": "nanosekunden nanosegundos nanossegundos nanosecondes nanosecondi нс ナノ秒 纳秒 나노초",
    "seconds": "sn detik 초 sekunden seg segundos secondes secondi sekundy сек секунд секунды 秒 "
    "秒数",
    "second": "saniye sekunde segundo seconde secondo sekunda секунда секунду",
    "fps": "bilder_pro_sekunde bilder_s cuadros_por_segundo quadros_por_segundo kare_sn kare_hizi "
    "кадр_s bildrate bildfrequenz фпс частота_кадров フレームレート 帧率 幀率 프레임률",
    "kb": "кб",
    "mb": "мб",
    "gb": "гб",
    "bytes": "octets байт バイト 字节 바이트",
    "per": "pro por par на あたり 当たり 每",
    # Times
    "time": "sure suresi zaman waktu -zeit tiempo tempo temps czas tijd время времени 時間 时间 "
    "耗时 用时 시간 처리시간 rechenzeit laufzeit 処理時間 実行時間 计算时间 計算時間 处理时间 "
    "执行时间 运行时间",
    "duration": "-dauer duracion duracao duree durata длительность",
    "elapsed": "transcurrido decorrido ecoule прошло 経過 경과",
    "timestamp": "zeitstempel uhrzeit horodatage hora 時刻 时间戳 タイムスタンプ 시각",
    "date": "datum fecha дата 日付 日時 日期 날짜",
    "frame": "kare bild fotograma cuadro quadro trame fotogramma klatka кадр кадра フレーム 帧 幀 "
    "프레임",
    "frames": "fotogramas quadros cuadros trames fotogrammi klatek кадры кадров",
    "frame time": "czas_klatki",
    "frame number": "フレーム番号 帧号 帧序号",
    "tick": "틱 тик тика ティック",
    "update": "actualizacion atualizacao обновление обновления 更新 업데이트",
    "render": "renderizado renderizacao rendu рендер рендера 描画 渲染 レンダリング 렌더링",
    "physics": "physik fisica physique fizyka физика физики 物理 물리",
    "cpu": "цп",
    # Statistics
    "mean": "ortalama rata_rata mittel mittelwert mittlere durchschnitt durchschnittliche medio "
    "media promedio moyen moyenne sredni srednia srednie gemiddelde среднее средний средняя сред "
    "ср 平均 平均値 均值 평균",
    "median": "mediana mediane медиана 中央値 中位数 중앙값",
    "min": "minimo minima минимум минимальный минимальное мин 最小 最低 最小値 最小值 최소 최저",
    "max": "maximo maxima massimo максимум максимальный максимальное макс 最大 最高 最大値 最大值 "
    "峰值 최대 최고",
    "worst": "schlechteste peor pior pire peggiore худший худшее 最悪 最差",
    "measured": "medidos medidas gemessene mesurees misurati",
    "ci": "ic",
    "stddev": "standardabweichung desviacion desvio dp ecart_type odchylenie отклонение 標準偏差 "
    "标准差 표준편차",
    "total": "toplam 总 總 総 全体 전체 razem gesamt totales totais totale всего итого 合計 合计 "
    "총",
    "target": "ziel objetivo alvo cible целевой 目標 目标 목표",
    # Counts, and what they usually count
    "count": "sayisi sayi jumlah -anzahl cantidad quantidade qtd numero nombre quantita liczba "
    "ilosc aantal количество кол_во число 数量 個数 个数 回数 次数 개수 -数 -數 -수",
    "enemies": "dusman musuh gegner enemigos inimigos ennemis nemici wrogowie враги врагов 敵 "
    "敌人 怪物",
    "particles": "parcacik partikel particulas particules particelle czastek частицы частиц "
    "パーティクル 粒子 파티클",
    "objects": "nesne objek objekte objetos objets oggetti obiekty obiektow объекты объектов "
    "オブジェクト 对象 物体 오브젝트",
    "entities": "entitaten entidades entites entita сущности сущностей エンティティ 实体 엔티티",
    "units": "einheiten unidades unites jednostek юниты юнитов ユニット 유닛",
    "agents": "agenten agentes agenti агенты агентов エージェント",
    "players": "oyuncu pemain spieler jugadores jogadores joueurs giocatori graczy игроки игроков "
    "プレイヤー 玩家",
    "characters": "figuren personajes personagens personnages персонажи キャラクター キャラ 角色 "
    "캐릭터",
    "bullets": "geschosse balas proyectiles projeteis снаряды снарядов пули 子弹 총알",
    "lights": "lichter luces luzes lumieres luci ライト 光源 灯光",
    # Loads
    "draw calls": "zeichenaufrufe llamadas_dibujo llamadas_de_dibujo chamadas_de_desenho "
    "вызовы_отрисовки вызовов_отрисовки ドローコール 描画数 描画回数 绘制调用 드로우콜",
    "batches": "lotes батчи バッチ 批次 배치",
    "triangles": "dreiecke polygone triangulos poligonos triangoli trojkaty треугольники "
    "треугольников полигоны полигонов ポリゴン 三角形 三角面 面数 폴리곤 삼각형",
    "vertices": "sommets vertici вершины вершин 頂点 顶点 정점",
    "collisions": "kollisionen colisiones colisoes collisioni коллизии столкновения столкновений "
    "衝突 碰撞 충돌",
    # The machine
    "memory": "bellek memori -speicher memoria memoire pamiec geheugen память памяти メモリ 内存 "
    "显存 메모리",
    "usage": "-auslastung uso utilizacao utilisation загрузка 使用率 使用量 負荷率 占用率 占用 "
    "사용률",
    "load": "нагрузка 負荷 负载",
    "temperature": "sicaklik suhu temperatur temperatura температура 温度 온도",
    "battery": "pil baterai akku batterie bateria batteria батарея バッテリー 电量 电池 배터리",
    "fan": "lufter ventilador ventoinha ventilateur вентилятор ファン 风扇",
    "power": "功耗 功率 消費電力",
    "amperage": "電流 电流",
    "latency": "latenz latencia latence задержка 遅延 延迟 레이턴시",
    "ping": "핑 пинг",
    "stutters": "ruckler tirones travamentos фризы 卡顿 処理落ち",
    # Settings and runs
    "quality": "kalite kualitas qualitat qualitatsstufe calidad qualidade qualite qualita jakosc "
    "качество 画質 画质 品質 품질",
    "resolution": "auflosung resolucion resolucao risoluzione разрешение 解像度 分辨率 해상도",
    "width": "breite ancho largura largeur larghezza szerokosc ширина 宽度",
    "height": "hohe alto altura hauteur altezza wysokosc высота 高度",
    "method": "methode verfahren metodo metoda метод 手法 方式 方法",
    "algorithm": "algorithmus algoritmo algorithme algorytm алгоритм アルゴリズム 算法 알고리즘",
    "device": "gerat dispositivo aparelho appareil устройство 端末 機種 机型 设备 기기",
    "mode": "modus modo режим モード 模式 모드",
    "threads": "hilos watki потоки потоков スレッド数 线程数",
    "run": "durchlauf rodada ejecucion execucao запуск прогон",
    "trial": "versuch intento tentativa essai попытка 試行",
    "samples": "messungen muestras amostras echantillons замеров 計測回数 サンプル数 样本数 采样数",
    "index": "indice индекс 番号 序号 编号 번호",
    # The state of play
    "game": "spiel juego jogo jeu gioco игры ゲーム 游戏 게임",
    "scene": "szene escena cena scena сцена シーン 场景 씬",
    "map": "karte mapa карта マップ 地图",
    "level": "seviye stufe nivel niveau livello poziom уровень レベル 等级 레벨",
    "state": "zustand estado etat stato состояние 状態 状态 상태",
    "wave": "dalga fala vague welle oleada onda ondata волна ウェーブ 波次 웨이브",
    "paused": "pausiert pausa pausado пауза ポーズ 一時停止 暂停 일시정지",
    "loading": "laedt ladt cargando carregando chargement ロード中 加载中 로딩",
    "score": "skor puan wynik punkte puntos puntuacion pontos pontuacao punteggio очки счет "
    "スコア 得点 得分 分数 점수",
    "ammo": "munition municion municao патроны 弾薬 弹药",
    "gold": "oro ouro золото 金币 ゴールド",
    "health": "lebenspunkte gesundheit leben vida salud saude здоровье 体力 生命值 血量 체력",
    "lives": "vidas жизни 残機",
    "kills": "abschusse bajas abates убито убийства 撃破 击杀 처치",
    "combo": "コンボ 连击",
    "speed": "geschwindigkeit velocidad velocidade vitesse predkosc скорость 速度 속도",
    "cumulative": "acumulado kumuliert 累計 累计 누적",
    "position": "posicion posicao kamerahohe позиция 座標 坐标 位置",
}
"""`_` stands for a space, and a leading `-` says that the word may end a compound."""
_ALSO_ENGLISH = {"pro", "por", "par", "media", "sure", "vague", "alto", "sn", "ic", "dp"}
"""Translated only beside another term, since `iPad Pro` and `par_ms` are English."""
_UNSPACED = "\u3040-\ud7af"
"""Japanese, Chinese and Korean, whose terms are found inside longer runs of letters."""


def _fold(word: str) -> str:
    """Without accents, which headers often lack."""
    if word.isascii() or re.match(f"[{_UNSPACED}]", word):
        return word
    letters = unicodedata.normalize("NFD", word.replace("ı", "i"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


_WORDS = [(word, english) for english, words in _TERMS.items() for word in words.split()]
_ENDINGS = tuple(word[1:] for word, _ in _WORDS if word[0] == "-")
_ENGLISH = {_fold(word.lstrip("-")): english for word, english in _WORDS}
_LONGEST_PHRASE = 3


@cache
def _unspaced_terms() -> re.Pattern[str]:
    terms = (word for word, _ in _WORDS if re.match(f"[{_UNSPACED}]", word))
    return re.compile(f"({'|'.join(sorted(terms, key=len, reverse=True))})")


def _split(word: str) -> list[str]:
    """A word's known parts: `bildzeit` is `bild` and `zeit`."""
    if not word.isascii() and re.match(f"[{_UNSPACED}]", word) and word not in _ENGLISH:
        parts = list(filter(None, _unspaced_terms().split(word)))
        if len(parts) > 1:
            return [each for part in parts for each in _split(part)]
    if _fold(word) in _ENGLISH or not word.endswith(_ENDINGS):
        return [word]
    ending = next(filter(word.endswith, _ENDINGS))
    return [word.removesuffix(ending), ending]


def translate(words: list[str]) -> list[str]:
    """Lower-case words, with each that the glossary holds in English."""
    rest, done = [part for word in words for part in _split(word)], []
    if rest[-1:] == ["с"]:  # Russian for seconds, and elsewhere for "with".
        rest[-1] = "s"
    foreign = any(_fold(word) in _ENGLISH for word in rest if word not in _ALSO_ENGLISH)
    while rest:
        for length in range(min(_LONGEST_PHRASE, len(rest)), 0, -1):
            phrase = "_".join(rest[:length])
            if english := (foreign or phrase not in _ALSO_ENGLISH) and _ENGLISH.get(_fold(phrase)):
                break
        done.append(english or rest[0])
        del rest[:length]
    return done
